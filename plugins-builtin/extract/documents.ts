import { MIMEType } from "node:util";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding.js";
import { type Extractable, KernelError } from "agent-kernel/sdk";
import sniffEncoding from "html-encoding-sniffer";

const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT = /^text\/|[/+](json|xml|javascript|x-ndjson|yaml|x-yaml|toml|x-sh)$/;

export async function textIn({ bytes, contentType, url }: Extractable): Promise<string> {
  const start = Buffer.from(bytes.subarray(0, 1024)).toString("latin1");
  if (start.startsWith("%PDF-")) return pdfText(bytes).catch(damaged("PDF"));
  if (start.startsWith("PK\x03\x04")) return docxText(bytes).catch(damaged("DOCX"));

  const { essence, params } = typeOf(contentType);
  if (essence === "application/pdf") return pdfText(bytes).catch(damaged("PDF"));
  const isHtml = HTML.test(essence);
  if (!isHtml && !TEXT.test(essence) && start.includes("\0") && !getBOMEncoding(bytes)) {
    throw new KernelError(
      "INVALID_INPUT",
      `That is ${contentType ?? "binary data"}, and not text, PDF or DOCX`,
    );
  }
  // As a browser decides it. Outside HTML, a meta tag is only text, which the rules for XML pass over.
  const encoding = sniffEncoding(bytes, {
    xml: !isHtml,
    transportLayerEncodingLabel: params.get("charset") ?? undefined,
    defaultEncoding: "UTF-8",
  });
  const text = legacyHookDecode(bytes, encoding);
  return isHtml ? (await import("./markdown.ts")).articleIn(text, url) : text;
}

function typeOf(header = ""): MIMEType {
  try {
    return new MIMEType(header);
  } catch {
    return new MIMEType("application/octet-stream");
  }
}

async function pdfText(bytes: Uint8Array): Promise<string> {
  const { extractText, getDocumentProxy } = await import("unpdf");
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  const { text: pages } = await extractText(pdf).finally(() => pdf.loadingTask.destroy());
  if (pages.every((page) => page.trim() === "")) return "[This PDF holds no text. It may be a scan.]";
  return pages.map((page, i) => `[Page ${i + 1}]\n${page.trim()}`).join("\n\n");
}

async function docxText(bytes: Uint8Array): Promise<string> {
  const [{ default: mammoth }, { markdownOf }] = await Promise.all([
    import("mammoth"),
    import("./markdown.ts"),
  ]);
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  return markdownOf((await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, { convertImage })).value);
}

function damaged(kind: string): (thrown: unknown) => never {
  return (thrown) => {
    throw new KernelError(
      "INVALID_INPUT",
      `That cannot be read as a ${kind}: ${KernelError.from(thrown).message}`,
      {
        hint: "It may be damaged, locked with a password, or of another format.",
      },
    );
  };
}
