import { formatSize, type Progress } from "agent-kernel/sdk";

const BAR_WIDTH = 20;
const MAX_LABEL = 40;

/** One line that says how far a download has come. */
export function progressLine({ label, bytes, totalBytes }: Progress): string {
  const name = label.length > MAX_LABEL ? `…${label.slice(1 - MAX_LABEL)}` : label;
  if (!totalBytes) return `${name}  ${formatSize(bytes)}`;
  const filled = Math.round(Math.min(bytes / totalBytes, 1) * BAR_WIDTH);
  return `${name}  ${"█".repeat(filled).padEnd(BAR_WIDTH, "░")}  ${formatSize(bytes)} of ${formatSize(totalBytes)}`;
}
