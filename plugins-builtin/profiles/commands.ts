import { defineCommand, formatSize, formatTable, type Rendering } from "agent-kernel/sdk";
import { DEFAULT, homeOf, homes } from "./homes.ts";
import type { Installed } from "./installing.ts";

const backups = (): Promise<typeof import("./backups.ts")> => import("./backups.ts");
const installing = (): Promise<typeof import("./installing.ts")> => import("./installing.ts");

const name = { type: "string", description: "The profile's name" } as const;
const yes = { type: "boolean", description: "Go on without asking" } as const;
const source = {
  type: "string",
  minLength: 1,
  description: "An exported profile: an archive, a folder, a URL or a git URL",
} as const;
const made = ({ name }: { name: string }): string =>
  `✓ Made the profile ${name}. To use it: kernel --profile ${name} COMMAND`;

function updated({ name, kept, changed }: Installed): Rendering {
  return {
    out: changed > 0 ? `✓ Updated ${name}: ${changed} changed\n` : `✓ ${name} is up to date\n`,
    err: kept.map((each) => `! You have changed ${each}, so it stays as it is\n`).join(""),
  };
}

export const commands = [
  defineCommand({
    path: ["profile", "list"],
    description: "List the profiles",
    example: "kernel profile list",
    async run(_, ctx) {
      const { profilesIn } = await import("./disk/trees.ts");
      const { sourceOf } = await installing();
      const about = await homes(ctx);
      const names = [DEFAULT, ...profilesIn(about.firstHome).filter((each) => /^\w[\w-]*$/.test(each))];
      return Promise.all(
        names.map(async (name) => {
          const home = await homeOf(ctx, name);
          return { name, home, isCurrent: home === about.home, source: sourceOf(home) };
        }),
      );
    },
    render: (all) =>
      formatTable(
        all.map(({ name, home, isCurrent, source }) => [
          `${isCurrent ? "*" : " "} ${name}`,
          home,
          source ? `from ${source}` : "",
        ]),
      ),
  }),
  defineCommand({
    path: ["profile", "create"],
    description: "Make an empty profile",
    example: "kernel profile create work",
    input: { type: "object", required: ["name"], properties: { name } },
    positionals: ["name"],
    async run({ name }, ctx) {
      const home = await homeOf(ctx, name);
      await (await import("./disk/trees.ts")).createHome(home, () => {});
      return { name, home };
    },
    render: made,
  }),
  defineCommand({
    path: ["profile", "clone"],
    description: "Make a profile with this one's config, agents, skills, plugins and secrets",
    example: "kernel profile clone trial",
    input: {
      type: "object",
      required: ["name"],
      properties: { name, all: { type: "boolean", description: "Its sessions, memory and other data too" } },
    },
    positionals: ["name"],
    run: async ({ name, all }, ctx) => ({ name, home: await (await backups()).clone(ctx, name, all) }),
    render: made,
  }),
  defineCommand({
    path: ["profile", "remove"],
    description: "Move a profile that is not in use, with all its data, to the trash",
    example: "kernel profile remove trial",
    input: {
      type: "object",
      required: ["name"],
      properties: { name: { ...name, suggest: "profile list" }, yes },
    },
    positionals: ["name"],
    async run({ name, yes }, ctx) {
      const { remove } = await import("./removing.ts");
      return { name, home: await homeOf(ctx, name), old: await remove(ctx, name, yes) };
    },
    render: ({ name, home, old }) =>
      `✓ Removed the profile ${name}\n  To get it back within 30 days, move ${old} to ${home}`,
  }),
  defineCommand({
    path: ["profile", "export"],
    description: "Pack this profile's config, agents, skills and plugins to share, with no secrets or data",
    example: "kernel --profile work profile export",
    input: { type: "object", properties: { file: { type: "string", description: "Where to write it" } } },
    positionals: ["file"],
    run: async ({ file }, ctx) => (await import("./exporting.ts")).exportProfile(ctx, file),
    render: ({ file, notes }) => ({
      out: `✓ Exported ${file}\n`,
      err: notes.map((note) => `! ${note}\n`).join(""),
    }),
  }),
  defineCommand({
    path: ["profile", "install"],
    description: "Make a profile from one that was exported",
    example: "kernel profile install ./work.profile.tgz --name office",
    input: { type: "object", required: ["source"], properties: { source, name, yes } },
    positionals: ["source"],
    run: async (input, ctx) => (await installing()).install(ctx, input),
    render: made,
  }),
  defineCommand({
    path: ["profile", "update"],
    description: "Take what is new at an installed profile's source, keeping your data and your changes",
    example: "kernel profile update office",
    input: { type: "object", required: ["name"], properties: { name, source, yes } },
    positionals: ["name", "source"],
    run: async (input, ctx) => (await installing()).update(ctx, input),
    render: updated,
  }),
  defineCommand({
    path: ["backup"],
    description: "Save this home to one file, even while it serves",
    example: "kernel backup ~/backups/kernel.tgz",
    input: {
      type: "object",
      properties: {
        file: { type: "string", description: "Where to write it" },
        secrets: {
          type: "boolean",
          default: true,
          description: "Leave out the stored secrets and their key",
        },
      },
    },
    positionals: ["file"],
    run: async (input, ctx) => (await backups()).backup(ctx, input),
    render: ({ file, bytes, hasSecrets }) => ({
      out: `✓ Saved ${file} (${formatSize(bytes)})\n`,
      err: hasSecrets ? "! It holds your secrets and their key. Keep it as you would those.\n" : "",
    }),
  }),
  defineCommand({
    path: ["restore"],
    description: "Put this home back as it was in a backup",
    example: "kernel restore ~/backups/kernel.tgz",
    input: {
      type: "object",
      required: ["file"],
      properties: {
        file: { type: "string", description: "The backup" },
        into: { ...name, description: "Make a new profile of it instead" },
        yes,
      },
    },
    positionals: ["file"],
    run: async (input, ctx) => (await backups()).restore(ctx, input),
    render: ({ home, time, old }) =>
      `✓ Restored ${home} as of ${time}${old ? `\n  What was there is in ${old}` : ""}`,
  }),
];
