import fs from "node:fs/promises";
import { type Context, KernelError, type SessionFile, stageContent, type ToolResult } from "agent-kernel/sdk";
import type { Download } from "playwright-core";
import type { Window } from "./window.ts";

const PART_LENGTH = 20_000;
const FIRST_TRY_MS = 4000;
const MAX_DOWNLOAD_MB = 32;

/** Once the page has settled: what happened, the files that it downloaded, and a part of its snapshot. */
export async function report(window: Window, ctx: Context, part = 1): Promise<ToolResult> {
  await window.traffic.settle(ctx.signal);
  const files = await handOver(window, ctx);
  const { page, tabs } = window;
  // A frame that never loads uses up all the time that it is given, so the first try is short.
  const snapshot = await page
    .ariaSnapshot({ mode: "ai", timeout: FIRST_TRY_MS })
    .catch(() => page.ariaSnapshot({ mode: "ai" }));
  const lines = [
    `Page: ${(await page.title()).slice(0, 300)}`,
    `URL: ${page.url().slice(0, 2000)}`,
    ...(tabs.length > 1
      ? [`This is the newest of ${tabs.length} tabs. browser_back returns to the one before.`]
      : []),
    ...files.map(({ filePath }) => `Downloaded: ${filePath}`),
    ...window.takeNotes(),
    "",
    partOf(snapshot, part),
  ];
  return {
    content: [{ type: "text", text: lines.join("\n") }],
    details: { files: files.map((file) => ({ ...file })) },
  };
}

/** Parts end at the end of a line where they can, so that no reference is cut in two. */
export function partOf(snapshot: string, part: number): string {
  const parts = snapshot.match(new RegExp(`[^]{1,${PART_LENGTH}}(?:\n|$)|[^]{${PART_LENGTH}}`, "gu")) ?? [""];
  const text = parts[part - 1];
  if (text === undefined)
    throw new KernelError("INVALID_INPUT", `The snapshot has no part ${part}: its last is ${parts.length}`);
  return parts.length > 1
    ? `${text}\n[Part ${part} of ${parts.length}. browser_snapshot gives the others.]`
    : text;
}

/** A download that fails does not take the others with it. If all fail, so does the call. */
async function handOver(window: Window, ctx: Context): Promise<SessionFile[]> {
  const files: SessionFile[] = [];
  const failures: { name: string; thrown: unknown }[] = [];
  for (const download of window.downloads.splice(0)) {
    try {
      files.push(await stage(download, ctx));
    } catch (thrown) {
      failures.push({ name: download.suggestedFilename(), thrown });
    }
  }
  for (const { name, thrown } of failures) {
    if (files.length === 0) throw thrown;
    window.note(`${name} was not downloaded: ${KernelError.from(thrown).message}`);
  }
  return files;
}

async function stage(download: Download, ctx: Context): Promise<SessionFile> {
  const file = await download.path();
  try {
    // Chromium wrote there, so a link might lead into another session's folder.
    const stat = await fs.lstat(file);
    if (!stat.isFile() || stat.size > MAX_DOWNLOAD_MB * 1024 * 1024)
      throw new KernelError("LIMIT_EXCEEDED", `A download must be a file of up to ${MAX_DOWNLOAD_MB} MB`);
    return await stageContent(ctx, download.suggestedFilename(), await fs.readFile(file));
  } finally {
    await fs.rm(file, { force: true });
  }
}
