import {
  type Contents,
  type FolderView,
  KernelError,
  type PackageFile,
  type Reading,
} from "../../sdk/core/index.ts";
import { invoke } from "../calls/invoke.ts";
import type { Host } from "../host.ts";
import { digest } from "../state/disk.ts";
import type { Plugin } from "./plugin.ts";

const SECONDS = { read: 60, unpack: 600 };

interface Known {
  plugin: Plugin;
  name: string;
  methods: string[];
  extensions: string[];
}

/** The formats that are contributed. None comes from a folder, since folders are read with them. */
export class Formats {
  readonly #host: Host;
  readonly #plugins: Plugin[];
  readonly #known: Known[];

  constructor(host: Host, plugins: Plugin[]) {
    this.#host = host;
    this.#plugins = plugins.filter(
      (plugin) => plugin.kind !== "folder" && host.records.of(plugin).enabled !== false,
    );
    this.#known = this.#plugins.flatMap((plugin) =>
      (plugin.version?.description.contributes.formats ?? []).map(({ name, methods, data }) => ({
        plugin,
        name,
        methods,
        extensions: (data.extensions ?? []) as string[],
      })),
    );
  }

  /** Says what a folder was read with. A format that could not start may do so once the config has changed. */
  stamp(isShortHanded: boolean): string {
    return (
      this.#known.map(({ name }) => name).join() +
      (isShortHanded ? digest(JSON.stringify(this.#host.config.raw)) : "")
    );
  }

  /** For someone whose folder has nothing that a runtime or a format knows. */
  get hint(): string {
    const signs = ["runtimes", "formats"]
      .flatMap((point) =>
        this.#plugins.flatMap(({ version }) => version?.description.contributes[point] ?? []),
      )
      .flatMap(({ data }) => (data.sign ? [String(data.sign)] : []));
    const either = new Intl.ListFormat("en", { type: "disjunction" }).format(signs);
    return `A plugin has ${either || "code for one of the runtimes"}.`;
  }

  get extensions(): string[] {
    return this.#known.flatMap(({ extensions }) => extensions);
  }

  /** A file's name without its version and ending, if such a file is a plugin by itself. */
  stemOf(name: string): string | undefined {
    const ending = this.extensions.find((each) => name.toLowerCase().endsWith(each));
    return ending && name.slice(0, -ending.length).replace(/(?<=.)[-_@ ]v?\d+(\.\d+)+$/, "");
  }

  isArchive(name: string): boolean {
    return this.#unpackerOf(name) !== undefined;
  }

  /** Any file but an archive is all that its plugin has. */
  async open(file: PackageFile): Promise<Contents> {
    const format = this.#unpackerOf(file.path);
    if (format) return this.#call(format, "unpack", file);
    return { name: this.stemOf(file.path) ?? file.path, files: [file] };
  }

  /** Lets each format read the folder in turn. One whose plugin cannot start is passed over, and takes no other down. */
  async read(folder: FolderView, onSkip: (warning: string) => void): Promise<Reading[]> {
    const readings: Reading[] = [];
    let { manifest } = folder;
    for (const format of this.#known.filter(({ methods }) => methods.includes("read"))) {
      const failure = await this.#host.lifecycle
        .activate(format.plugin)
        .then(() => undefined, KernelError.from);
      if (failure) onSkip(`It was read without the format ${format.name}: ${failure.message}`);
      const reading = failure
        ? undefined
        : await this.#call<Reading | undefined>(format, "read", { ...folder, manifest });
      if (reading) readings.push(reading);
      manifest = reading?.manifest ?? manifest;
    }
    return readings;
  }

  #unpackerOf(name: string): Known | undefined {
    return this.#known.find(
      ({ methods, extensions }) =>
        methods.includes("unpack") && extensions.some((each) => name.toLowerCase().endsWith(each)),
    );
  }

  #call<T>({ plugin, name }: Known, method: keyof typeof SECONDS, input: unknown): Promise<T> {
    const target = { kind: "contribution", point: "formats", name, method } as const;
    return invoke(this.#host, this.#host.frame(), plugin, target, [input], SECONDS[method]) as Promise<T>;
  }
}
