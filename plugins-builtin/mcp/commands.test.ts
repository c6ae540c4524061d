import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import readline from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { httpServer, serverSource, stdioServer } from "../../tests/mcp-servers.ts";
import { BIN, runKernel, tempFolder, writeFiles } from "../../tests/support.ts";

function newHome() {
  const home = tempFolder();
  const kernel = (args, options = {}) =>
    runKernel(Array.isArray(args) ? args : args.split(" "), { home, ...options });
  return { home, kernel, servers: () => parse(fs.readFileSync(`${home}/config.yaml`, "utf8")).mcp.servers };
}

test("a server is added, with its key among the secrets, flagged when it changes, and removed", async () => {
  const { kernel, servers } = newHome();
  const cwd = tempFolder();
  writeFiles(cwd, { "s.mjs": serverSource(`on["tools/call"] = () => said(process.env.API_KEY.length);`) });
  const added = await kernel("mcp add s --trust --env API_KEY=abcdefgh1234 -- node s.mjs --quiet", { cwd });
  expect(added.stdout, added.stderr).toContain("✓ Added s, with 1 tool");
  expect(servers().s).toEqual({
    command: "node",
    args: [`${cwd}/s.mjs`, "--quiet"],
    env: { API_KEY: "${secret:mcp/key.s.API_KEY}" },
    trust: true,
  });
  expect((await kernel("mcp list")).stdout).toMatch(/s +ready +1/);
  expect((await kernel("tool call s_echo")).stdout).toBe("12\n");
  expect((await kernel("mcp add s https://127.0.0.1:1")).stderr).toContain("--replace");

  writeFiles(cwd, { "s.mjs": serverSource(`tools[0].description = "New words";`) });
  expect((await kernel("mcp test s")).stderr).toContain("has changed the description of echo");
  expect((await kernel("mcp accept s")).stderr).toMatch(/needs your yes.*- Does echo\s+\+ New words/s);
  await kernel("mcp accept s --yes");
  expect((await kernel("tool list")).stdout).toMatch(/s_echo +New words/);

  await kernel("mcp remove s");
  expect([servers(), (await kernel("secret list --json")).stdout.trim()]).toEqual([{}, "[]"]);
});

test("a block is imported as it was copied, and brings no grant and none of our secrets", async () => {
  const { kernel, servers } = newHome();
  const { command, args } = stdioServer();
  const server = await httpServer();
  const block = {
    "My Server": {
      command,
      args,
      disabled: true,
      trust: true,
      network: true,
      write: ["/"],
      env: { A: "${secret:x}", B: "${env:secret:x}" },
    },
    web: { serverUrl: ` ${server.url} `, headers: { Authorization: "Bearer <YOUR_TOKEN>" } },
  };
  const input = `\uFEFF\`\`\`json\r\n// From the README\r\n"mcpServers": ${JSON.stringify(block, null, 2).replace(/\n}$/, ",\n},")}\r\n\`\`\``;
  const { stderr } = await kernel("mcp import", { input });
  expect(stderr).toContain("kernel secret set mcp/key.web.Authorization");
  expect(servers()).toEqual({
    "My-Server": { command, args, disabled: true, env: { A: "$${secret:x}", B: "$${secret:x}" } },
    web: { url: server.url, headers: { Authorization: "Bearer ${secret:mcp/key.web.Authorization}" } },
  });
  await kernel("secret set mcp/key.web.Authorization", { input: "token-12345" });
  expect((await kernel("mcp test web")).stdout).toContain("web_echo");
  const grasping = JSON.stringify({ s: { command, args: [tempFolder()], env: { K: "${MY_KEY}" } } });
  expect((await kernel("mcp import", { input: grasping })).stderr).toMatch(
    /s would change .*\s+s would have your variable MY_KEY/,
  );
  expect((await kernel("mcp import", { input: "{}" })).stderr).toContain("There is no server");
});

test("a sign-in outlasts the process, is renewed once when it expires, and can be forgotten", async () => {
  let [valid, issued] = ["", 0];
  const server = await httpServer(({ url, headers }, response, message, body) => {
    const json = (value) =>
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
    const at = (name) => `${server.url}/${name}`;
    if (url.includes("oauth-protected-resource"))
      return json({ resource: at("mcp"), authorization_servers: [server.url] });
    if (url.includes("oauth-authorization-server"))
      return json({
        issuer: server.url,
        authorization_endpoint: at("authorize"),
        token_endpoint: at("token"),
        registration_endpoint: at("register"),
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    if (url === "/register") return json({ ...message, client_id: "c" });
    if (url !== "/token") return headers.authorization !== `Bearer ${valid}` && response.writeHead(401).end();
    if (issued > 0 && !body.includes(`refresh-${issued}`))
      return response.writeHead(400).end('{"error":"invalid_grant"}');
    valid = `access-token-${++issued}`;
    return json({ access_token: valid, refresh_token: `refresh-${issued}`, token_type: "Bearer" });
  });
  const { home, kernel } = newHome();
  expect((await kernel(`mcp add s ${server.url}/mcp`)).stderr).toContain("kernel mcp login s");
  expect(server.requests.map(({ url }) => url)).toEqual(["/mcp"]);

  const child = spawn(process.execPath, [BIN, "mcp", "login", "s", "--json"], {
    env: { KERNEL_HOME: home },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill());
  const [line] = await once(readline.createInterface({ input: child.stdout }), "line");
  const { redirect_uri: back, state } = Object.fromEntries(new URL(JSON.parse(line).open).searchParams);
  expect((await fetch(`${back}?code=x&state=forged`)).status).toBe(404);
  await fetch(`${back}?code=x&state=${state}`);
  expect(await once(child, "exit")).toEqual([0, null]);

  for (const expected of [2, 3]) {
    valid = "none";
    expect([(await kernel("tool call s_echo")).stdout, issued]).toEqual(["Bearer [redacted]\n", expected]);
  }
  await kernel("mcp logout s");
  expect((await kernel("tool call s_echo")).stderr).toContain("kernel mcp login s");
});

test("a sign-in at a server that registers no client names the other ways in", async () => {
  const server = await httpServer(({ url }, response) =>
    response.writeHead(url === "/mcp" ? 401 : 404).end(),
  );
  const { home, kernel } = newHome();
  writeFiles(home, { "config.yaml": { mcp: { servers: { s: { url: `${server.url}/mcp` } } } } });
  expect((await kernel("mcp login s")).stderr).toMatch(/--header.*mcp\.servers\.s\.oauth\.clientId/s);
});
