import { type Origin, provenanceIn, userOf } from "agent-kernel/sdk";

const KEPT_MS = 3_600_000;

/**
 * The labels of what each user's client has been given. Its conversation cannot be seen from here, so all its calls
 * count as one session, until it has made none for an hour.
 */
export class Histories {
  readonly #byUser = new Map<string, { labels: string[]; at: number }>();

  labelsOf(origin: Origin): string[] {
    const known = this.#byUser.get(userOf(origin));
    return known && Date.now() - known.at < KEPT_MS ? known.labels : [];
  }

  add(origin: Origin, labels: string[] = []): void {
    this.#byUser.set(userOf(origin), {
      labels: provenanceIn([...this.labelsOf(origin), ...labels]),
      at: Date.now(),
    });
  }
}
