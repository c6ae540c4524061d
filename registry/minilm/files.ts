import { hash } from "node:crypto";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { type Context, KernelError } from "agent-kernel/sdk";

const REPOSITORY = "Xenova/all-MiniLM-L6-v2";
const TIMEOUT_MS = 600_000;

/** Vectors that are stored can be compared only with those of these very files. */
const SHA256 = {
  "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
  "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
  "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
};

/** From the plugin's data folder, into which it is downloaded if it is not there. */
export async function modelFile(ctx: Context, name: keyof typeof SHA256): Promise<Buffer> {
  const file = path.join(ctx.dataDir, path.basename(name));
  const stored = await ctx.resources.read(file).catch(() => undefined);
  if (stored && hash("sha256", stored.content) === SHA256[name]) return stored.content;

  const url = `${ctx.config.get<string>("hub").replace(/\/$/, "")}/${REPOSITORY}/resolve/main/${name}`;
  const hint = `Download it yourself and save it as ${file}, or set minilm.hub to a mirror.`;
  const { status, body } = await ctx.network.request({ url, timeoutMs: TIMEOUT_MS }).catch((thrown) => {
    throw new KernelError(
      "NETWORK_FAILED",
      `${url} could not be fetched: ${KernelError.from(thrown).message}`,
      { hint },
    );
  });
  const content = await buffer(body);
  if (status !== 200) throw new KernelError("NETWORK_FAILED", `${url} answered ${status}`, { hint });
  if (hash("sha256", content) !== SHA256[name])
    throw new KernelError("VERIFICATION_FAILED", `${url} is not the file that this plugin was made for`, {
      hint,
    });
  await ctx.resources.write(file, content);
  return content;
}
