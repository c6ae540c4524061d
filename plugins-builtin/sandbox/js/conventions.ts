import {
  type Command,
  didYouMean,
  instantiate,
  isRecord,
  KernelError,
  type PluginInstance,
  type Route,
  type Tool,
} from "agent-kernel/sdk";
import { extended, hanaMembers } from "./hana/context.ts";
import { commandOf, definitionOf, isHanaPlugin, rehearse } from "./hana/plugin.ts";
import { slipInExports, slipInSchema } from "./slips.ts";

export interface Convention {
  /** The export that makes a file a contribution. */
  method: string;
  /** The other exports that belong to it. The rest are the file's own business. */
  fields: Record<string, true>;
  /** The field that holds the JSON Schema of its input. */
  schema: string;
  defaults(stem: string): object;
}

type Fields<T> = Record<keyof T, true>;

/** By the name of the folder, which is also that of the contribution point. */
export const CONVENTIONS: Record<string, Convention> = {
  tools: {
    method: "execute",
    schema: "parameters",
    fields: {
      name: true,
      description: true,
      parameters: true,
      readOnly: true,
      labels: true,
      execute: true,
    } satisfies Fields<Tool>,
    defaults: (stem) => ({ name: wordFrom(stem) }),
  },
  commands: {
    method: "run",
    schema: "input",
    fields: {
      path: true,
      description: true,
      example: true,
      input: true,
      positionals: true,
      stdin: true,
      faces: true,
      role: true,
      readOnly: true,
      ownsTerminal: true,
      windDown: true,
      run: true,
      render: true,
    } satisfies Fields<Command>,
    defaults: (stem) => ({ path: [wordFrom(stem)] }),
  },
  routes: {
    method: "handle",
    schema: "input",
    fields: {
      name: true,
      path: true,
      methods: true,
      description: true,
      role: true,
      isPublic: true,
      input: true,
      maxMegabytes: true,
      handle: true,
    } satisfies Fields<Route>,
    defaults: (stem) => ({ path: `/${wordFrom(stem)}` }),
  },
};

const DEFINITION_KEYS = [
  "activate",
  "deactivate",
  "serve",
  "provides",
  "hooks",
  "contributes",
  "id",
  "manifest",
];

export type Exports = Record<string, unknown>;

/** What a bundle gives when it has been evaluated. */
export interface Modules {
  main?: { file: string; exports: Exports };
  files: { point: string; file: string; exports: Exports }[];
}

/** Joins the `index` file's definition with what the convention folders hold. */
export function assemble(id: string, { main, files }: Modules): PluginInstance {
  const exported = main?.exports.default ?? { ...main?.exports };
  const hana = isHanaPlugin(exported) ? exported : undefined;
  const tools = (): Tool[] => contributes.tools as Tool[];
  const definition: unknown = hana ? definitionOf(hana, tools) : exported;
  if (!isRecord(definition)) {
    throw new KernelError("PLUGIN_LOAD_FAILED", `The default export of ${main?.file} is not an object`, {
      at: `${id}/${main?.file}`,
      hint: "Write: export default definePlugin({ … })",
    });
  }
  // Named exports may be there for other files to import, but a default export is all meant for the kernel.
  const strays = Object.keys(main?.exports.default ? definition : {}).filter(
    (key) => !DEFINITION_KEYS.includes(key),
  );
  const warnings = strays.map((key) => {
    const advice = key in CONVENTIONS ? "It belongs under contributes." : didYouMean(key, DEFINITION_KEYS);
    return `${id}/${main?.file}: ${key} is not a part of a plugin. ${advice ?? ""}`;
  });
  const contributes: Record<string, unknown> = { ...(definition.contributes as object) };
  for (const { point, file, exports } of files) {
    const convention = CONVENTIONS[point] as Convention;
    const ours = contributionOf(convention, exports, `${id}/${file}`);
    const item: Exports | undefined = ours ?? (point === "commands" ? commandOf(exports) : undefined);
    const isListed = (each: unknown): boolean =>
      isRecord(each) &&
      [(definition.contributes as Exports | undefined)?.[point]]
        .flat()
        .some((listed) => isRecord(listed) && listed[convention.method] === each[convention.method]);
    const slip = ours
      ? slipInSchema(convention, { ...exports, ...ours })
      : !item && slipInExports(convention, exports, isListed);
    if (slip) warnings.push(`${id}/${file} ${slip}`);
    const declared = contributes[point] ?? [];
    // Anything but an array is left for `describe` to complain of.
    if (!item || !Array.isArray(declared)) continue;
    const stem = file.slice(file.lastIndexOf("/") + 1, file.lastIndexOf("."));
    if (!isListed(item)) contributes[point] = [...declared, { ...convention.defaults(stem), ...item }];
  }
  const plugin = instantiate(Object.create(definition, { contributes: { value: contributes } }), warnings);
  const members = hanaMembers();
  return {
    ...plugin,
    invoke: (target, args, ctx) => plugin.invoke(target, args, extended(ctx, members)),
    async describe() {
      if (hana) warnings.push(...(await rehearse(id, hana, tools)));
      return plugin.describe();
    },
  };
}

function contributionOf({ method, fields }: Convention, exports: Exports, at: string): Exports | undefined {
  const { default: whole } = exports;
  const named = Object.entries(exports).filter(([key, value]) => fields[key] === true && value !== undefined);
  const asDefault = typeof whole === "function" && whole.name === method ? { [method]: whole } : whole;
  const isInDefault = exports[method] === undefined && isRecord(asDefault) && asDefault[method] !== undefined;
  const item = {
    ...Object.fromEntries(named),
    ...(isInDefault && { ...asDefault, [method]: asDefault[method] }),
  };
  if (item[method] === undefined) return undefined;
  if (typeof item[method] !== "function") {
    throw new KernelError("PLUGIN_LOAD_FAILED", `${at} exports ${method}, which is not a function`, { at });
  }
  return Object.fromEntries(Object.entries(item).filter(([, value]) => value !== undefined));
}

/** A file's name as a name that models and shells accept: `Météo du jour` gives `Meteo_du_jour`. */
function wordFrom(stem: string): string {
  return stem
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w-]+/g, "_");
}
