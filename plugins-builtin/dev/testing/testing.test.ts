import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runInProcess } from "../../../tests/in-process.ts";
import { loopbackServer, PROJECT, pluginRunning, tempFolder, writeFiles } from "../../../tests/support.ts";
import { differenceOf } from "./comparing.ts";
import { fitsPattern } from "./wildcard.ts";

/** Tests the plugin `p`, which has these files. */
async function tested(files, ...flags) {
  const [home, cwd] = [tempFolder(), tempFolder()];
  writeFiles(path.join(cwd, "p"), files);
  return { home, cwd, ...(await runInProcess(["plugin", "test", "p", ...flags], { home, cwd })) };
}

const REPORTER = pluginRunning(
  `console.log("asking");
  const headers = { authorization: ctx.secrets.ref("key") };
  const { t } = await (await ctx.network.fetch(input.url, { method: "POST", headers, body: '{"a":1,"b":2}' })).json();
  await ctx.resources.append({ kind: "mount", mountId: "notes", path: "log.md" }, t + ctx.config.get("unit"));
  await ctx.store.set("runs", (await ctx.store.get("runs") ?? 0) + 1);
  return { t, runs: await ctx.store.get("runs") };`,
  {
    capabilities: [
      "network.fetch:api.example.org",
      "secret.use:key",
      "resource.write:notes",
      "resource.read",
    ],
    needs: { secrets: { key: { hosts: ["api.example.org"] } } },
    config: { type: "object", required: ["unit"], properties: { unit: { type: "string" } } },
  },
);

const SETUP = `config: { unit: C }
secrets: { key: a-test-key }
network: [{ url: "https://api.example.org/*", json: { t: 3 } }]
`;

test("runs each case from fresh state with what it is given, and notes a capability that none used", async () => {
  const cases = `${SETUP}cases:
  - name: twice
    files: { "notes:log.md": "old " }
    config: { unit: F }
    network: [{ url: "https://api.example.org/now", once: true, json: { t: 9 } }]
    steps:
      - tool: run
        input: &now { url: "https://api.example.org/now?q=1" }
        expect:
          json: { t: 9 }
          requests: [{ method: post, url: "*/now?q=1", headers: { Authorization: a-test-key }, body: { json: { a: 1 } } }]
      - tool: p_run
        input: *now
        expect: { equals: '{"t":3,"runs":2}', files: { "notes:log.md": old 9F3F, other.md: false } }
  - name: afresh
    tool: run
    input: *now
    expect: { contains: ['"runs":1'], matches: '"t":\\d', files: { "notes:log.md": { contains: 3C } } }
  - name: kept in
    tool: run
    input: { url: "https://other.example.org" }
    expect: { error: CAPABILITY_DENIED, refused: "network.fetch:other.*", requests: [] }
`;
  const saved = `\ufeff${cases.replaceAll("\n", "\r\n")}`;
  const { stdout, code, home, cwd } = await tested({ ...REPORTER, "Tests/Météo 1.YML": saved }, "--json");
  expect(JSON.parse(stdout)).toMatchObject({
    id: "p",
    passed: true,
    errors: [],
    undeclared: [],
    unused: ["resource.read"],
    cases: ["twice", "afresh", "kept in"].map((name) => ({ name, failures: [] })),
  });
  expect(code).toBe(0);
  expect(fs.readdirSync(cwd)).toEqual(["p"]);
  expect(fs.readdirSync(home).filter((name) => /yaml|secrets|data/.test(name))).toEqual([]);
});

test("a failure gives its line, what was expected and what came, and what the plugin logged", async () => {
  const cases = `${SETUP}cases:
  - name: all wrong
    tool: run
    input: &now { url: "https://api.example.org/now" }
    expect:
      equals: nothing
      contains: [runs, absent]
      matches: ^x
      json: { t: 4 }
      requests:
        - url: https://api.example.org/then
          headers: { authorization: other }
          body: { json: { a: 2 } }
      files:
        notes:log.md: 4C
        missing.md: true
      refused: secret.use
  - { name: no error, tool: run, input: *now, expect: { error: true } }
  - { name: undeclared, tool: run, input: { url: "https://other.example.org" }, expect: { error: true } }
  - { name: misspelt tool, tool: rnu, expect: { error: true } }
  - { name: bad config, config: { unit: [] }, tool: run }
`;
  const { stdout, code } = await tested({ ...REPORTER, "tests/a.yaml": cases });
  expect(code).toBe(1);
  expect(stdout.match(/^ {4}tests.*/gm).map((line) => line.trim().slice("tests/a.yaml:".length))).toEqual([
    "9: The result differs",
    "10: The result lacks a text",
    "11: The result does not match",
    "12: The result differs at t",
    "20: It was not refused this",
    "14: The address of request 1 differs",
    "15: The header authorization of request 1 differs",
    "16: The body of request 1 differs at a",
    "18: The file notes:log.md differs",
    "19: The file missing.md is not there",
    "21: The call did not fail",
    "22: It used network.fetch:other.example.org, which it does not declare",
    "23: p has no tool rnu",
    "24: p.unit must be string",
  ]);
  expect(stdout).toContain("differs\n      expected: '4C'\n      actual:   '3C'\n");
  expect(stdout).toContain("It logged:\n      info  asking\n");
  expect(stdout).toMatch(/not declared.*\n {4}- network.fetch:other.example.org\n\n✗ 5 of 5 cases failed\n$/);
});

test("a file of cases that could pass by mistake is an error with its line", async () => {
  const files = {
    a: "cases:\n  - tool: run\n    expect:\n      equal: x",
    b: "cases:\n  - tool: run\n    equals: x",
    c: "- tool: run",
    d: "cases:\n  - name: idle",
    e: "cases:\n  - steps: [{ tool: run }]\n    expect: { equals: x }",
    f: "cases:\n  - tool: run\n    expect: { files: { a: { contain: x } } }",
    g: "cases:\n  - tool: run\n    expect: { equals: x, equals: y }",
  };
  const named = Object.fromEntries(Object.entries(files).map(([name, text]) => [`tests/${name}.yaml`, text]));
  const { stdout, code } = await tested({ ...pluginRunning(""), ...named }, "--json");
  const { errors } = JSON.parse(stdout);
  expect(errors.map(({ at }) => at.replace(/tests\/|\.yaml/g, "")).join(" ")).toBe(
    "a:4 b:3 c:1 d:2 e:3 f:3 g:3",
  );
  expect(errors[0].message).toContain("Did you mean equals?");
  expect(code).toBe(1);
});

test("a plugin under test reaches no real server or file, and neither it nor a pattern can hang the test", async () => {
  const server = await loopbackServer((_, response) => response.end());
  const outside = path.join(tempFolder(), "outside.txt");
  const plugin = pluginRunning(
    `if (input.url) await fetch(input.url);
    if (input.path) await ctx.resources.write(input.path, "x");
    if (input.runtime) await ctx.contributions.list("runtimes");
    if (input.wait) await new Promise((resolve) => setTimeout(resolve, 60_000));
    return "a".repeat(50) + "b";`,
    { capabilities: [`network.fetch:${server.host}`, "resource.write:/**", "contribution.use"] },
  );
  const cases = [
    ...[{ url: server.url }, { path: outside }, { runtime: true }].map((input) => ({ tool: "run", input })),
    { tool: "run", files: { "../config.yaml": "x" } },
    { tool: "run", input: { wait: true }, timeoutSeconds: 0.3 },
    { tool: "run", expect: { matches: "^(a+)+$" } },
  ];
  const { stdout } = await tested({ ...plugin, "tests/a.yaml": { cases } }, "--json");
  expect(JSON.parse(stdout).cases.map(({ failures }) => failures[0].problem)).toEqual([
    `No stub answers GET ${server.url}/`,
    expect.stringMatching(/^It was refused resource.write:.*outside.txt$/),
    "It was refused contribution.use:runtimes",
    expect.stringMatching(/refused resource.write:.*config.yaml$/),
    "It did not answer within 0.3 s",
    expect.stringContaining("took over a second"),
  ]);
  expect([server.requests.length, fs.existsSync(outside)]).toEqual([0, false]);
});

test("warns of a file that a case opened, and that outside a test takes the owner's yes", async () => {
  const plugin = pluginRunning(
    `for (const file of [".env", ".env.example", "notes.md"]) await ctx.resources.write(file, "x");`,
    { capabilities: ["resource.write"] },
  );
  const { stdout } = await tested({ ...plugin, "tests/a.yaml": { cases: [{ tool: "run" }] } }, "--json");
  expect(JSON.parse(stdout)).toMatchObject({
    passed: true,
    warnings: [
      expect.stringMatching(/resource.write:workspace\/.env waits for the owner's yes.*credentials/),
    ],
  });
});

test("with no cases it still loads the plugin, and says how to add one", async () => {
  expect(await tested(pluginRunning(""))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/valid and loads[\s\S]*tests\/first.yaml[\s\S]*tool: run/),
  });
  expect(await tested(pluginRunning("((("))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/PLUGIN_LOAD_FAILED\)\n {2}p\/tools\/run.js:3/),
  });
});

test("a tool or skill that the kernel would leave out is a failure", async () => {
  const tool = `export const parameters = { type: "objet" }; export const execute = () => 1`;
  const { stdout, code } = await tested({ "tools/run.js": tool, "skills/empty/SKILL.md": "" });
  expect(stdout).toContain("✗ p_run was left out of the tools");
  expect(stdout).toContain("✗ skills/empty/SKILL.md cannot be used");
  expect(code).toBe(1);
});

test("tests an installed plugin by its id, with the installed plugin that it depends on", async () => {
  const home = tempFolder();
  writeFiles(path.join(home, "plugins"), {
    "geo/index.js": `export default { provides: { geo: () => ({ locate: async (town) => town + ", Norway" }) } }`,
    "trip/manifest.json": { dependencies: { geo: "*" }, requires: ["geo"] },
    "trip/commands/plan.js": `export const run = ({ town }, ctx) => ctx.service("geo").locate(town)`,
    "trip/tests/a.yaml": {
      cases: [{ command: "plan", input: { town: "Oslo" }, expect: { equals: "Oslo, Norway" } }],
    },
  });
  expect((await runInProcess(["plugin", "test", "trip"], { home })).stdout).toContain("✓ 1 case passed");
  expect(fs.existsSync(path.join(home, "plugins.yaml"))).toBe(false);
});

describe("the example", () => {
  test.each(["words", "journal", "key-guard", "short-memory"])(
    "%s passes its cases, and uses all that it declares",
    async (name) => {
      const { stdout } = await runInProcess(["plugin", "test", path.join(PROJECT, "examples", name)]);
      expect(stdout).toMatch(/^[^!✗]*✓ \d cases? passed\n$/);
    },
  );
});

test("a pattern with * takes what the same regular expression would", () => {
  const texts = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
  fc.assert(
    fc.property(texts("ab*"), texts("ab"), (pattern, text) => {
      expect(fitsPattern(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("json takes more keys than it expects, and never fewer keys or more items", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect(differenceOf({ value }, { value: structuredClone(value), more: 1 })).toBeUndefined();
      expect(differenceOf({ value, more: 1 }, { value })?.keys).toEqual(["more"]);
      expect(differenceOf([value], [value, value])?.keys).toEqual([]);
    }),
    { seed: 1 },
  );
});
