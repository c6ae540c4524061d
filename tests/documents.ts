// The smallest files that are a PDF or a DOCX.
import { strToU8, zipSync } from "fflate";

export function pdfOf(...pages: string[]): Buffer {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, i) => `${4 + 2 * i} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages.flatMap((text, i) => {
      const stream = `BT /F1 12 Tf 72 720 Td (${text}) Tj ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${5 + 2 * i} 0 R /Resources << /Font << /F1 3 0 R >> >> >>`,
        `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  let table = "0000000000 65535 f \n";
  for (const [i, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return Buffer.from(
    `${body}xref\n0 ${size}\n${table}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF`,
  );
}

export function docxOf(heading: string, ...paragraphs: string[]): Buffer {
  const paragraph = (text: string, style = "") => `<w:p>${style}<w:r><w:t>${text}</w:t></w:r></w:p>`;
  const body =
    paragraph(heading, '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>') +
    paragraphs.map((text) => paragraph(text)).join("");
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  return Buffer.from(
    zipSync({
      "word/document.xml": strToU8(
        `<w:document xmlns:w="${namespace}"><w:body>${body}</w:body></w:document>`,
      ),
    }),
  );
}
