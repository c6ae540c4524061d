import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { pluginRunning, runKernel, testKernel } from "../../../tests/support.ts";

test.skipIf(process.platform === "win32")(
  "the audit names each weakness, and its fixes end them",
  async () => {
    const rules = [
      { effect: "allow", capability: "tool.call", role: "visitor" },
      { effect: "allow", capability: "shell.network" },
    ];
    const kernel = await testKernel({
      config: { policy: { preset: "permissive", rules }, http: { token: "short" } },
      plugins: {
        wide: pluginRunning("", { capabilities: ["network.listen:0.0.0.0:9000", "resource.read:/**"] }),
        bare: pluginRunning(""),
      },
      secrets: { key: "value-of-it" },
    });
    await (await kernel.service("plugins")).enable("bare", { trust: true });
    fs.chmodSync(kernel.home, 0o755);
    fs.chmodSync(path.join(kernel.home, "secrets.key"), 0o644);
    const cli = (...args) => runKernel(args, { home: kernel.home });

    const { stdout, code } = await cli("security", "audit");
    const faults = stdout.match(/^[✗!] (?!commands)\w+/gm).join(" ");
    expect([code, faults]).toEqual([
      1,
      "✗ ports ✗ modes ✗ modes ! grants ! trust ✗ gateways ! policy ! policy ✗ http",
    ]);

    for (const [, mode, file] of stdout.matchAll(/chmod (\d+) (.*)/g)) fs.chmodSync(file, mode);
    for (const [, line] of stdout.matchAll(/kernel ((?:plugin|config) .*)/g))
      await cli(...line.replaceAll("'", "").split(" "));
    await cli("config", "unset", "policy.rules");
    const after = await cli("security", "audit");
    expect([after.code, after.stdout.match(/^[✗!] (?!commands).*/gm)]).toEqual([0, null]);
  },
);
