import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import { KernelError } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { attempt, readJson, stampOf, writeAtomic } from "./disk.ts";
import { withLock } from "./locks.ts";

const NAME = /^([a-z][a-z0-9@-]*\/)?\w[\w.-]{0,99}$/;
const MAX_BYTES = 64 * 1024;
/** Shorter values occur by chance, and hiding them would garble the logs. */
const MIN_CONCEALED = 6;

export const REDACTED = "[redacted]";

interface Sealed {
  hosts: string[];
  /** Base64 of the nonce (12 bytes), the tag (16) and the AES-256-GCM ciphertext. */
  data: string;
}

export interface Secret {
  value: string;
  hosts: string[];
}

/** The ways in which a value is usually written into a request or a log. */
export function spellingsOf(value: string): string[] {
  const base64 = Buffer.from(value).toString("base64").replace(/=+$/, "");
  const url = encodeURIComponent(value.toWellFormed());
  return [...new Set([value, url, JSON.stringify(value).slice(1, -1), base64])];
}

/** Secrets, encrypted at rest, and the knowledge of which texts must not be shown. */
export class Vault {
  readonly #host: Pick<Host, "home" | "env">;
  readonly #concealed = new Set<string>();
  /** The `data` of those that are concealed already, so that a change decrypts only what is new. */
  readonly #opened = new Set<string>();
  #sealed = new Map<string, Sealed>();
  #stamp = "";

  constructor(host: Pick<Host, "home" | "env">) {
    this.#host = host;
  }

  list(): { name: string; hosts: string[] }[] {
    return [...this.#current()].map(([name, { hosts }]) => ({ name, hosts }));
  }

  get(name: string): Secret | undefined {
    const sealed = this.#current().get(name);
    return sealed && { value: this.#open(name, sealed), hosts: sealed.hosts };
  }

  async set(name: string, value: string, hosts: string[]): Promise<void> {
    if (!NAME.test(name)) {
      throw new KernelError("INVALID_INPUT", `${name} cannot name a secret`, {
        hint: "Use letters, digits, . _ and -, as in api-key or weather/api-key.",
      });
    }
    if (value === "" || Buffer.byteLength(value) > MAX_BYTES) {
      throw new KernelError("INVALID_INPUT", "A secret must hold between 1 byte and 64 KB");
    }
    await this.#change((all) => {
      const nonce = randomBytes(12);
      const cipher = createCipheriv("aes-256-gcm", this.#key(true), nonce).setAAD(boundTo(name, hosts));
      const text = Buffer.concat([cipher.update(value), cipher.final()]);
      all.set(name, { hosts, data: Buffer.concat([nonce, cipher.getAuthTag(), text]).toString("base64") });
    });
  }

  delete(name: string): Promise<void> {
    return this.#change((all) => all.delete(name));
  }

  /** Keeps a value out of the logs from now on. */
  conceal(value: string): void {
    if (value.length >= MIN_CONCEALED)
      for (const spelling of spellingsOf(value)) this.#concealed.add(spelling);
  }

  redact(text: string): string {
    return this.redactor()(text);
  }

  /** The same for the start of a text, without an end that the rest may turn into a secret. */
  redactStart(text: string): string {
    const safe = this.redact(text);
    const values = [...this.#concealed];
    let end = Math.max(0, safe.length - Math.max(0, ...values.map(({ length }) => length)));
    while (end < safe.length && !values.some((value) => value.startsWith(safe.slice(end)))) end++;
    return safe.slice(0, end);
  }

  /** Knows the secrets as they are now, those that another process has just stored included. */
  redactor(): (text: string) => string {
    attempt(() => this.#current());
    const longestFirst = [...this.#concealed].sort((a, b) => b.length - a.length);
    return (text) => longestFirst.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
  }

  #current(): Map<string, Sealed> {
    const stamp = stampOf(this.#host.home.secrets);
    if (stamp !== this.#stamp) {
      this.#sealed = new Map(Object.entries(readJson<Record<string, Sealed>>(this.#host.home.secrets) ?? {}));
      this.#stamp = stamp;
      for (const [name, sealed] of this.#sealed) {
        if (this.#opened.has(sealed?.data)) continue;
        attempt(() => {
          this.conceal(this.#open(name, sealed));
          this.#opened.add(sealed.data);
        });
      }
    }
    return this.#sealed;
  }

  #change(change: (all: Map<string, Sealed>) => unknown): Promise<void> {
    return withLock(this.#host.home.secrets, () => {
      const all = new Map(this.#current());
      change(all);
      writeAtomic(this.#host.home.secrets, JSON.stringify(Object.fromEntries(all), null, 2), { mode: 0o600 });
    });
  }

  #open(name: string, { data, hosts }: Sealed): string {
    try {
      const bytes = Buffer.from(data, "base64");
      const decipher = createDecipheriv("aes-256-gcm", this.#key(false), bytes.subarray(0, 12));
      decipher.setAAD(boundTo(name, hosts)).setAuthTag(bytes.subarray(12, 28));
      return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString();
    } catch {
      throw new KernelError("IO_FAILED", `The secret ${name} cannot be decrypted with the present key`, {
        hint: `Restore secrets.key or KERNEL_SECRET_KEY, or run: kernel secret set ${name}`,
      });
    }
  }

  #key(mayCreate: boolean): Buffer {
    const { env, home } = this.#host;
    if (mayCreate && !env.KERNEL_SECRET_KEY && !fs.existsSync(home.secretKey)) {
      writeAtomic(home.secretKey, `${randomBytes(32).toString("base64")}\n`, { mode: 0o600 });
    }
    const material = env.KERNEL_SECRET_KEY || fs.readFileSync(home.secretKey, "utf8");
    return createHash("sha256").update(material.trim()).digest();
  }
}

/** Editing the file cannot move a secret to another name or host: it would no longer decrypt. */
function boundTo(name: string, hosts: string[]): Buffer {
  return Buffer.from(JSON.stringify([name, hosts]));
}
