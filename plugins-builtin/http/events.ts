const PING_MS = 15_000;
const PING = { done: false, value: ": ping\n\n" };

/** A server-sent event. No line end in it can start another field. */
export function eventText({ id, event, data }: Record<string, unknown>): string {
  if (typeof data !== "string") throw new TypeError("an event's data is not text");
  const field = (name: string, value: unknown): string =>
    value === undefined ? "" : `${name}: ${String(value).replace(/[\r\n]/g, " ")}\n`;
  return `${field("id", id)}${field("event", event)}data: ${data.replace(/\r\n?|\n/g, "\ndata: ")}\n\n`;
}

/** Proxies and clients give up on a stream that is silent for long. */
export function withPings(source: AsyncIterable<unknown>): AsyncIterable<unknown> {
  const items = source[Symbol.asyncIterator]();
  let pending: Promise<IteratorResult<unknown>> | undefined;

  function next(): Promise<IteratorResult<unknown>> {
    let timer: NodeJS.Timeout;
    return new Promise<IteratorResult<unknown>>((resolve, reject) => {
      timer = setTimeout(resolve, PING_MS, PING).unref();
      pending ??= items.next();
      pending.then(resolve, reject);
    })
      .then((step) => {
        if (step !== PING) pending = undefined;
        return step;
      })
      .finally(() => clearTimeout(timer));
  }
  return { [Symbol.asyncIterator]: () => ({ next }) };
}
