import { defineCommand } from "agent-kernel/sdk";
import { report } from "../registries/text.ts";

export const upgradeCommand = defineCommand({
  path: ["upgrade"],
  description: "Say which plugins another version of agent-kernel would leave behind",
  example: "kernel upgrade --check 2.0.0",
  input: {
    type: "object",
    required: ["check"],
    properties: {
      check: {
        type: "string",
        title: "VERSION",
        maxLength: 100,
        description: "The version that you mean to install",
      },
    },
  },
  run: async ({ check }, ctx) => (await import("./check.ts")).checkUpgrade(ctx, check),
  render({ version, leftBehind }) {
    if (leftBehind.length === 0) return report([`✓ No plugin's manifest rules out agent-kernel ${version}`]);
    const lines = leftBehind.map(
      ({ id, reason, replacement }) =>
        `  ${id} ${reason}${replacement ? `. Afterwards: kernel plugin install ${replacement}` : ""}`,
    );
    return { ...report([`agent-kernel ${version} would not run:`, ...lines]), exitCode: 1 };
  },
});
