// What the MCP conformance suite starts: a user who configures a server, calls its tools, and signs in when told to.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import readline from "node:readline";
import { fileURLToPath } from "node:url";
import { createKernel } from "../../dist/index.js";

const BIN = fileURLToPath(new URL("../../dist/bin.js", import.meta.url));
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const oauth = {
  ...{ clientId: given.client_id, clientSecret: given.client_secret },
  ...{ privateKey: given.private_key_pem, algorithm: given.signing_algorithm },
  clientMetadataUrl: "https://conformance-test.local/client-metadata.json",
  grant: process.env.MCP_CONFORMANCE_SCENARIO.includes("client-credentials")
    ? "client_credentials"
    : undefined,
};
const home = fs.mkdtempSync(`${process.cwd()}/home-`);
fs.writeFileSync(
  `${home}/config.yaml`,
  JSON.stringify({ mcp: { servers: { s: { url: process.argv[2], oauth } } } }),
);

async function signIn() {
  const options = {
    env: { KERNEL_HOME: home, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE },
    stdio: ["ignore", "pipe", "inherit"],
  };
  const child = spawn(process.execPath, [BIN, "mcp", "login", "s", "--json"], options);
  readline.createInterface({ input: child.stdout }).once("line", (line) => fetch(JSON.parse(line).open));
  await once(child, "exit");
}

const kernel = await createKernel({ home });
const [tools, asks] = [await kernel.service("tools"), await kernel.service("asks")];
const events = await asks.watch();
(async () => {
  for await (const { ask } of events)
    if (ask) await asks.answer(ask.id, ask.kind === "confirm" || (ask.choices?.[0] ?? ""));
})().catch(() => {});

async function callAll() {
  const results = [];
  for (const { name, plugin } of await tools.list())
    if (plugin === "mcp") results.push(await tools.call(name, name.includes("add") ? { a: 2, b: 3 } : {}));
  return JSON.stringify([results, await tools.notices()]);
}
let outcome = await callAll();
for (let tries = 0; tries < 2 && outcome.includes("kernel mcp login"); tries++) {
  await signIn();
  outcome = await callAll();
}
console.log(outcome);
await kernel.close();
