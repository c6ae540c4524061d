import { defineCommand } from "agent-kernel/sdk";

const installing = (): Promise<typeof import("./installing.ts")> => import("./installing.ts");
const lines = (mark: string, texts: string[]): string => texts.map((text) => `${mark} ${text}\n`).join("");

export const serviceCommands = [
  defineCommand({
    path: ["service", "install"],
    description: "Have systemd or launchd keep kernel serve running on this home",
    example: "kernel service install",
    input: {
      type: "object",
      properties: { print: { type: "boolean", description: "Only print the unit, and install nothing" } },
    },
    run: async ({ print = false }, ctx) => (await installing()).install(ctx, print),
    render: ({ file, text, warnings, failure }) => ({
      out: file
        ? `✓ Wrote ${file}\n${failure ? "" : "✓ It is running. To follow it: kernel logs --follow\n"}`
        : text,
      err: lines("!", warnings) + lines("✗", failure ? [failure] : []),
      exitCode: failure ? 1 : 0,
    }),
  }),
  defineCommand({
    path: ["service", "uninstall"],
    description: "Stop this home's service, and remove its unit",
    example: "kernel service uninstall",
    run: async (_, ctx) => (await installing()).uninstall(ctx),
    render: ({ file, warnings }) => ({ out: `✓ Removed ${file}\n`, err: lines("!", warnings) }),
  }),
];
