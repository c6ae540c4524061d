import os from "node:os";
import path from "node:path";
import type { YAMLMap } from "yaml";
import { type KernelSections, kernelSections } from "../../schemas/config.ts";
import { isRecord, type Json, type JsonObject, type JsonSchema, KernelError } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { stampOf } from "./disk.ts";
import { editDocument, emptyDocument, type Parsed, readDocument } from "./documents.ts";
import { mapStrings, merge, valueAt } from "./values.ts";

const NAME = "config.yaml";
const REFERENCE = /\$(\$?)\{(secret:)?([\w@./-]+)(?::-([^}]*))?\}/g;

/** Keys whose values stay out of logs and of `kernel config get`. */
export const SECRET_KEY =
  /((api|access|aes|auth|encrypt|private|secret|signing)[-_]?key|token|secret|password|authorization)$/i;

/** In an address: up to its last `@`, or in its query. */
export const URL_PASSWORD =
  /(?<=^[a-z]+:\/\/[^/:@]*:)(?!\d+[/?]|\$\{[^}]*\}@)\S+(?=@)|(?<=^[a-z]+:\/\/\S{0,500}[?&]password=)(?!\$\{)[^&\s]+/i;
const MIN_TELLING_LENGTH = 12;

/** One top-level key of the config, expanded and checked. */
export interface Section {
  value: JsonObject;
  warnings: string[];
  /** `host:port` of each URL that the owner wrote into it. */
  endpoints: string[];
  /** The same for those of other protocols than the web's. One with no port is only its host. */
  servers: string[];
}

/** `config.yaml` under the embedder's overrides. While the file is broken, its last good state stands. */
export class Config {
  own = {
    policy: { rules: [], preset: "balanced", unattended: "contained" },
    mounts: {},
    log: { level: "info", days: 14, auditDays: 90 },
  } as KernelSections;
  /** Why the file on disk is not the one in use. */
  error?: KernelError;
  warnings: string[] = [];
  readonly #host: Host;
  readonly #overrides: JsonObject;
  #document = emptyDocument(NAME);
  #stamp = "";

  constructor(host: Host, overrides: JsonObject) {
    this.#host = host;
    this.#overrides = overrides;
  }

  /** As written: nothing is expanded. */
  get raw(): JsonObject {
    return this.#document.value;
  }

  /** Reads the file if it has changed. Gives the sections that now differ. */
  async load(): Promise<string[]> {
    const stamp = stampOf(this.#host.home.config);
    if (stamp === this.#stamp) return [];
    this.#stamp = stamp;
    try {
      const next = this.#overridden(await readDocument(this.#host.home.config, NAME, "CONFIG_INVALID"));
      const previous = this.raw;
      Object.assign(this, await this.#ownSections(next), { error: undefined });
      this.#document = next;
      // A key must stay out of logs and results even if its own plugin never runs.
      for (const name of Object.keys(next.value)) await this.section(name, undefined).catch(() => {});
      const differs = (key: string): boolean =>
        JSON.stringify(previous[key]) !== JSON.stringify(next.value[key]);
      return Object.keys({ ...previous, ...next.value }).filter(differs);
    } catch (thrown) {
      this.error = KernelError.from(thrown, { code: "CONFIG_INVALID" });
      this.#host.journal.log(
        "error",
        "kernel",
        `The config was not taken up: ${this.error.message}`,
        this.error,
      );
      return [];
    }
  }

  /** `remembered` is what the plugin set itself. It is never expanded, and names no endpoint. */
  async section(
    name: string,
    schema: JsonSchema | undefined,
    remembered: JsonObject = {},
    document = this.#document,
  ): Promise<Section> {
    const refuse = (keys: string[], problem: string, hint?: string): never => {
      hint ??= `Correct it there, or run: kernel config set ${keys.join(".")} VALUE`;
      throw Object.assign(new KernelError("CONFIG_INVALID", problem, { at: document.at(keys), hint }), {
        keys,
      });
    };
    const [endpoints, servers]: [string[], string[]] = [[], []];
    const written = mapStrings(document.value[name] ?? {}, [name], (text, keys) => {
      const expanded = this.#expand(text, (problem, hint) =>
        refuse(keys, `${keys.join(".")} ${problem}`, hint),
      );
      if (isSecretAt(keys)) this.#host.vault.conceal(expanded);
      const url = /^[a-z]+:\/\//i.test(expanded) ? URL.parse(expanded) : null;
      // A short one may be an everyday word, which would then be hidden in every text.
      const password = URL_PASSWORD.exec(expanded)?.[0];
      if (password) this.#host.vault.conceal(password.length < MIN_TELLING_LENGTH ? expanded : password);
      if (url && /^(https?|wss?):$/.test(url.protocol)) endpoints.push(endpointOf(url));
      else if (url?.host && !url.host.includes("*")) servers.push(url.host);
      return expanded;
    });
    if (!isRecord(written)) return refuse([name], `${name} must hold keys with values`, "Correct it there.");
    const merged = { ...remembered, ...(written as JsonObject) };
    if (!schema) return { value: merged, warnings: [], endpoints, servers };

    const { value, problems, unknown } = await this.#host.validator.check(schema, merged, [name]);
    if (problems[0]) refuse(problems[0].keys, problems.map(({ message }) => message).join("; "));
    return {
      value,
      endpoints,
      servers,
      warnings: unknown.map(({ keys, message }) => `${document.at(keys)}: ${message}`),
    };
  }

  /**
   * The same, but where the schema says of a map that its entries `failAlone`, one that is wrong becomes
   * `{ error, disabled }` and a warning, and the others stand.
   */
  async soundPart(
    name: string,
    schema: JsonSchema | undefined,
    remembered?: JsonObject,
    document = this.#document,
  ): Promise<Section> {
    try {
      return await this.section(name, schema, remembered, document);
    } catch (thrown) {
      const [, map = "", entry] = (thrown as { keys?: string[] }).keys ?? [];
      if (entry === undefined || !valueAt(schema, ["properties", map, "failAlone"])) throw thrown;
      const { [entry]: wrong, ...others } = (valueAt(document.value, [name, map]) ?? {}) as JsonObject;
      if (wrong === undefined) throw thrown;
      const value = { [name]: { ...(document.value[name] as JsonObject), [map]: others } };
      const rest = await this.soundPart(name, schema, remembered, { ...document, value });
      const error = KernelError.from(thrown).toJSON();
      const disabled = valueAt(wrong, ["disabled"]);
      return {
        ...rest,
        value: merge(rest.value, { [map]: { [entry]: { error, disabled } } }) as JsonObject,
        warnings: [`${error.at}: ${error.message}`, ...rest.warnings],
      };
    }
  }

  /** Sets one key, or removes it. `verify` sees the config as it would be, and may throw. */
  edit(
    keys: string[],
    value: Json | undefined,
    verify: (outcome: Parsed) => Promise<unknown>,
  ): Promise<void> {
    return editDocument(
      this.#host.home.config,
      (document, current) => {
        if (value === undefined)
          return void (valueAt(current, keys) !== undefined && document.deleteIn(keys));
        // A key with nothing after its colon holds null, under which nothing can be set.
        const parents = keys.map((_, length) => keys.slice(0, length));
        const blank = parents.find((parent) => valueAt(current, parent) === null);
        if (blank) document.setIn(blank, document.createNode({}));
        // All that is set under `{}` would go on that line.
        for (const map of parents.map((parent) => document.getIn(parent, true) as YAMLMap | undefined))
          if (map?.items?.length === 0) map.flow = false;
        // As an alias, an object that is there twice would later change in both places.
        const options = { aliasDuplicateObjects: false };
        document.setIn(keys, typeof value === "object" ? document.createNode(value, options) : value);
      },
      async (outcome) => {
        await this.#ownSections(this.#overridden(outcome), keys[0]);
        await verify(this.#overridden(outcome));
      },
    );
  }

  /** A broken `policy` refuses the whole file: running without a rule is worse than not running. */
  async #ownSections(document: Parsed, strict?: string): Promise<Pick<Config, "own" | "warnings">> {
    const own = { ...this.own };
    const warnings: string[] = [];
    for (const [name, schema] of Object.entries(kernelSections)) {
      try {
        const section = await this.section(name, schema, {}, document);
        Object.assign(own, { [name]: section.value });
        warnings.push(...section.warnings);
      } catch (thrown) {
        if (name === "policy" || name === strict) throw thrown;
        const { at, message } = KernelError.from(thrown);
        warnings.push(`${at}: ${message}, so ${name} was not taken up`);
      }
    }
    const absolute = (folder: string): string =>
      path.resolve(this.#host.home.root, folder.replace(/^~(?=$|[\\/])/, os.homedir));
    own.mounts = Object.fromEntries(
      Object.entries(own.mounts).map(([name, folder]) => [name, absolute(folder)]),
    );
    return { own, warnings };
  }

  #overridden({ value, at }: Parsed): Parsed {
    return {
      value: merge(value, this.#overrides) as JsonObject,
      at: (keys) =>
        valueAt(this.#overrides, keys) === undefined ? at(keys) : "the config given to createKernel",
    };
  }

  #expand(text: string, refuse: (problem: string, hint: string) => never): string {
    return text.replace(REFERENCE, (whole, escaped, isSecret, name: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      const value = isSecret ? this.#host.vault.get(name)?.value : this.#host.env[name];
      if (value && SECRET_KEY.test(name)) this.#host.vault.conceal(value);
      if (value || (fallback ?? value) !== undefined) return value || (fallback ?? "");
      return isSecret
        ? refuse(`uses the secret ${name}, which is not stored`, `Run: kernel secret set ${name}`)
        : refuse(`uses the variable ${name}, which is not set`, `Set it, or write \${${name}:-default}.`);
    });
  }
}

/** The items of a list go by the list's key. */
export function isSecretAt(keys: readonly string[]): boolean {
  return SECRET_KEY.test(keys.findLast((key) => !/^\d+$/.test(key)) ?? "");
}

export function endpointOf({ hostname, port, protocol }: URL): string {
  return `${hostname.replace(/\.$/, "")}:${port || (protocol === "https:" || protocol === "wss:" ? 443 : 80)}`;
}
