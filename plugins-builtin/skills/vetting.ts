import { hash } from "node:crypto";
import type { Context, ScanService } from "agent-kernel/sdk";
import { scanText } from "./scan.ts";
import { oneLine } from "./text.ts";

/** The owner's yes is to this very text, so an edit is asked about again. */
export async function vet({ name, text }: Parameters<ScanService["vet"]>[0], ctx: Context): Promise<void> {
  const findings = scanText(String(name), String(text));
  if (findings.length === 0) return;
  const version = `${oneLine(String(name), 200)}@${hash("sha256", String(text)).slice(0, 32)}`;
  await ctx.authorize("instructions.accept", version, findings.join("\n")).catch((error) => {
    if (error.code === "CAPABILITY_DENIED")
      error.message = `The scan objects to ${findings.slice(0, 3).join("; ")}`;
    throw error;
  });
}
