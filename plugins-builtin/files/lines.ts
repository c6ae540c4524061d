import type { ResourceRef, Resources } from "agent-kernel/sdk";

const NEWLINE = 0x0a;
const FIRST_BYTES = 256 * 1024;
const MOST_BYTES = 8 * 1024 * 1024;
/** Of one line. The rest is passed over. */
const KEPT_BYTES = 256 * 1024;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** A file of any size, in pieces that grow: each read is a line of the audit log. */
export async function* piecesOf(resources: Resources, ref: ResourceRef): AsyncGenerator<Buffer, void> {
  for (let offset = 0, length = FIRST_BYTES; ; offset += length, length = Math.min(4 * length, MOST_BYTES)) {
    const { content } = await resources.read(ref, { offset, length });
    yield content;
    if (content.length < length) return;
  }
}

/** The lines from the one numbered `from`, without their ends. It returns how many there are in all. */
export async function* linesOf(pieces: AsyncIterable<Buffer>, from: number): AsyncGenerator<string, number> {
  let number = 1;
  let held: Buffer = Buffer.alloc(0);
  let isOpen = false;
  for await (const piece of pieces) {
    for (let start = 0; start < piece.length; ) {
      const end = piece.indexOf(NEWLINE, start);
      if (number >= from && held.length < KEPT_BYTES) {
        const part = piece.subarray(start, Math.min(end < 0 ? Infinity : end, start + KEPT_BYTES));
        held = isOpen ? Buffer.concat([held, part]) : part;
      }
      isOpen = end < 0;
      if (isOpen) break;
      if (number++ >= from) {
        yield textOfLine(held);
        held = Buffer.alloc(0);
      }
      start = end + 1;
    }
  }
  if (isOpen && number >= from) yield textOfLine(held);
  return isOpen ? number : number - 1;
}

/** With no byte order mark and no line end. */
export function textOfLine(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replace(/\r?\n?$/, "");
}

/** Where each line of a file starts, and last where the file ends. */
export function lineStarts(content: Buffer): number[] {
  const starts = [content.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0];
  for (let end = content.indexOf(NEWLINE); end >= 0; end = content.indexOf(NEWLINE, end + 1))
    starts.push(end + 1);
  if (starts.at(-1) !== content.length) starts.push(content.length);
  return starts;
}
