// Inputs at ten times their usual size. By hand, TIMES=100 shows how the time grows, and fails where a limit is met.
export const TIMES = Number(process.env.TIMES ?? 10);

export const many = (length, make) => Array.from({ length }, (_, i) => make(i));
export const keyed = (length, make) => Object.fromEntries(many(length, make));
/** No two are alike, so one that is lost, repeated or moved shows. Each is about 50 characters. */
export const sentences = (count) =>
  many(count, (i) => `Zoë keeps key${i} by the café, 東京 side 🙂 as ever.`);
export const prose = (count) => sentences(count).join("\n");
export const keysIn = (text) => text.match(/key\d+/g);
export const keys = (count) => many(count, (i) => `key${i}`);
