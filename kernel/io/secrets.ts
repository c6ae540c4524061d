import { randomBytes } from "node:crypto";
import { KernelError, type Secrets } from "../../sdk/core/index.ts";
import type { Frame } from "../calls/frame.ts";
import type { Host } from "../host.ts";
import { applies, type Resource } from "../policy/capabilities.ts";
import { authorize, refuse } from "../policy/gate.ts";
import { digest } from "../state/disk.ts";
import { type Secret, spellingsOf } from "../state/vault.ts";

/** The name in hex, then a check that only this kernel can make: text from outside cannot forge one. */
const PLACEHOLDER = /secret0x((?:[0-9a-f]{2}){1,160})x([0-9a-f]{32})/g;

const salts = new WeakMap<Host, string>();

export function createSecrets(host: Host, frame: Frame): Secrets {
  return {
    ref: (name) => placeholderOf(host, frame, name),
    async read(name) {
      await authorize(host, frame, "secret.read", { name });
      return secretOf(host, frame, name).value;
    },
  };
}

export function hasPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) >= 0;
}

/** Puts secrets into one request, and takes them out of its response. */
export class SecretExchange {
  readonly #host: Host;
  readonly #frame: Frame;
  /** From each spelling of a value that was sent, as bytes in Latin-1, to its placeholder. */
  readonly #sent = new Map<string, string>();

  constructor(host: Host, frame: Frame) {
    this.#host = host;
    this.#frame = frame;
  }

  async fill(text: string, url: URL, endpoint: Resource, encode: (value: string) => string): Promise<string> {
    const [host, frame] = [this.#host, this.#frame];
    let filled = text;
    for (const [placeholder, hex] of new Map(
      [...text.matchAll(PLACEHOLDER)].map(([all, name]) => [all, name]),
    )) {
      const name = Buffer.from(hex as string, "hex").toString();
      if (placeholder !== placeholderOf(host, frame, name)) continue;
      await authorize(host, frame, "secret.use", { name });
      const { value, hosts } = secretOf(host, frame, name);
      // In the clear only where the owner has said so, by naming a port or a private address.
      const isSafe = (scope: string): boolean =>
        url.protocol === "https:" || !!endpoint.isPrivate || /:\d+$/.test(scope);
      if (
        !hosts.some(
          (scope) =>
            isSafe(scope) &&
            applies(host.registry.catalogue, `network.fetch:${scope}`, "network.fetch", endpoint),
        )
      ) {
        const rule = `That secret goes to ${hosts.join(", ") || "no host"} only, over HTTPS, and not to ${url.origin}`;
        refuse(host, frame, "secret.use", name, {
          rule,
          remedy: "Its hosts are set by kernel secret set --host.",
        });
      }
      for (const spelling of spellingsOf(value))
        this.#sent.set(Buffer.from(spelling).toString("latin1"), placeholder);
      filled = filled.replaceAll(placeholder, () => encode(value));
    }
    return filled;
  }

  scrub(text: string): string {
    const longestFirst = [...this.#sent].sort(([a], [b]) => b.length - a.length);
    return longestFirst.reduce((rest, [value, placeholder]) => rest.replaceAll(value, placeholder), text);
  }

  /** Holds back only a tail that could be the start of a secret, so that a live stream stays live. */
  async *scrubStream(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    if (this.#sent.size === 0) return yield* body;
    const values = [...this.#sent.keys()];
    const longest = Math.max(...values.map(({ length }) => length));
    let held = "";
    for await (const chunk of body) {
      const text = this.scrub(held + Buffer.from(chunk).toString("latin1"));
      let safe = Math.max(0, text.length - longest);
      while (safe < text.length && !values.some((value) => value.startsWith(text.slice(safe)))) safe++;
      held = text.slice(safe);
      if (safe > 0) yield Buffer.from(text.slice(0, safe), "latin1");
    }
    if (held) yield Buffer.from(held, "latin1");
  }
}

function placeholderOf(host: Host, { actor }: Frame, name: string): string {
  const salt = salts.get(host) ?? randomBytes(16).toString("hex");
  salts.set(host, salt);
  return `secret0x${Buffer.from(String(name)).toString("hex")}x${digest(`${salt} ${actor.slot} ${name}`)}`;
}

/** A plugin's own secret of that name, or else the shared one. No plugin can name another's. */
function secretOf(host: Host, { actor }: Frame, name: string): Secret {
  const secret = name.includes("/")
    ? undefined
    : (host.vault.get(`${actor.slot}/${name}`) ?? host.vault.get(name));
  if (secret) return secret;
  throw new KernelError("NOT_FOUND", `${actor.id} needs the secret ${name}, which is not stored`, {
    hint: `Run: kernel secret set ${actor.slot}/${name}`,
  });
}
