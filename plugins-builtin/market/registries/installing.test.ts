import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { archiveOf, kernelWith, newKey, serveFolder, shelve, writeIndex } from "../../../tests/registries.ts";
import { loopbackServer, PROJECT, tempFolder, testKernel, writeFiles } from "../../../tests/support.ts";

const failing = (code, message, hint = /./) => ({
  code,
  message: expect.stringMatching(message),
  hint: expect.stringMatching(hint),
});
const idsOf = ({ releases }) => releases.map(({ registry, id }) => `${registry}/${id}`);

function folderWith(...names) {
  const folder = tempFolder();
  writeIndex(
    folder,
    names.map((name) => shelve(folder, name)),
  );
  return folder;
}

test("installs the newest version that fits, and says why when none does", async () => {
  const folder = tempFolder();
  const publisher = newKey();
  writeIndex(folder, [
    shelve(folder, "weather@1.2.0"),
    shelve(folder, "weather@1.10.0", { publisher, file: "all of them/météo #1.tgz" }),
    shelve(folder, "weather@1.11.0", { withdrawn: "It loses\ndata" }),
    shelve(folder, "weather@2.0.0-beta.1"),
    shelve(folder, "weather@3.0.0", { engines: { kernel: "^99" } }),
  ]);
  const { url } = await serveFolder(folder);
  const allow = { publishers: [publisher.key] };
  const { market, plugins } = await kernelWith(
    { team: { location: `${url}/` } },
    { config: { policy: { allow } } },
  );

  expect(await plugins.install(await market.fetch("weather@^1"))).toMatchObject({
    version: "1.10.0",
    publisher: publisher.key,
    source: `registry:${url}#weather`,
    wanted: "registry:team/weather@^1",
    resolved: "registry:team/weather@1.10.0",
  });
  const resolved = async (wanted) => (await market.fetch(wanted)).resolved.split("@")[1];
  expect(await resolved("Weather")).toBe("1.10.0");
  expect(await resolved("registry:team/weather@>=1.0 <1.5")).toBe("1.2.0");
  expect(await resolved("weather@^2.0.0-0")).toBe("2.0.0-beta.1");
  expect((await market.releases("weather")).map(({ version, withdrawn }) => [version, withdrawn])).toEqual([
    ["2.0.0-beta.1", undefined],
    ["1.11.0", "It loses data"],
    ["1.10.0", undefined],
    ["1.2.0", undefined],
  ]);

  for (const [wanted, error] of Object.entries({
    "weather@^4": failing(
      "NOT_FOUND",
      /fits \^4/,
      /3.0.0 \(for another .*1.11.0 \(withdrawn\), 1.10.0, 1.2.0/,
    ),
    "weather@1.11.0": failing("UNAVAILABLE", /withdrawn: It loses data/),
    "weather@3": failing("UNAVAILABLE", /needs agent-kernel \^99/),
    "weather@soon": failing("INVALID_INPUT", /not a version/),
    wether: failing("NOT_FOUND", /wether/, /Did you mean weather/),
    "taem/weather": failing(
      "NOT_FOUND",
      /no registry taem, and there is no folder taem\/weather here/,
      /Did you mean team/,
    ),
    "default/words": failing("UNAVAILABLE", /switched off/, /registry add default/),
  }))
    await expect(market.fetch(wanted), wanted).rejects.toMatchObject(error);
});

test("refuses an archive that is not what the index lists", async () => {
  const folder = tempFolder();
  const [publisher, other] = [newKey(), newKey()];
  const releases = [
    shelve(folder, "cut@1.0.0"),
    { ...shelve(folder, "forged@1.0.0", { publisher: other }), publisher: publisher.key },
    { ...shelve(folder, "claimed@1.0.0"), publisher: publisher.key },
    shelve(folder, "old@2.0.0", { archive: archiveOf("old", "1.0.0") }),
    shelve(folder, "alias@1.0.0", { archive: archiveOf("other", "1.0.0") }),
  ];
  writeIndex(folder, releases);
  fs.truncateSync(path.join(folder, releases[0].file), 100);
  const { market, plugins } = await kernelWith({ team: { location: folder } });

  for (const [id, message] of Object.entries({
    cut: /SHA-256 \w{64}, not \w{64}. It has 100 bytes/,
    forged: /publisher's signature/,
    claimed: /publisher's signature/,
    old: /holds version 1.0.0/,
    alias: /holds the plugin other/,
  }))
    await expect(market.fetch(id).then(plugins.install)).rejects.toMatchObject(
      failing("VERIFICATION_FAILED", message),
    );
  expect((await market.search()).releases.filter((each) => each.publisher)).toEqual([]);
  expect(await plugins.recorded()).toEqual([]);
});

test("pins the first key, and refuses another, none, a wrong signature and an older index", async () => {
  const folder = tempFolder();
  const [keeper, thief] = [newKey(), newKey()];
  const releases = [shelve(folder, "weather@1.0.0")];
  const good = writeIndex(folder, releases, { keeper, serial: 5 });
  const { kernel, market, run } = await kernelWith({ team: { location: folder } });
  await market.fetch("weather");
  fs.rmSync(path.join(kernel.home, "cache"), { recursive: true, force: true });

  for (const [change, error] of [
    [
      () => writeIndex(folder, releases, { keeper: thief, serial: 6 }),
      [/signed by \S+, not by/, /add team --key/],
    ],
    [() => writeIndex(folder, releases, { serial: 6 }), [/has no signature/, /remove team/]],
    [() => writeFiles(folder, { "index.json": { ...good, serial: 6 } }), [/does not match its signature/]],
    [() => writeIndex(folder, releases, { keeper, serial: 4 }), [/older .* 4, not 5/, /remove team/]],
  ]) {
    change();
    await expect(market.fetch("weather")).rejects.toMatchObject(failing("VERIFICATION_FAILED", ...error));
    expect(await market.search()).toEqual({ releases: [], warnings: [expect.stringMatching(error[0])] });
  }
  expect((await run("registry", "list")).stdout).toMatch(/team +refused/);

  // The next steps that those errors name.
  await run("registry", "remove", "team");
  await run("registry", "add", "team", folder);
  expect(idsOf(await market.search())).toEqual(["team/weather"]);
  writeIndex(folder, releases, { keeper: thief, serial: 1 });
  expect((await run("registry", "add", "team", folder)).code).toBe(1);
  expect((await run("registry", "add", "team", "--key", thief.key)).stdout).toContain(thief.key);
  expect(idsOf(await market.search())).toEqual(["team/weather"]);
});

test("a signature survives however an editor saves the index", async () => {
  const folder = tempFolder();
  const keeper = newKey();
  const index = writeIndex(folder, [shelve(folder, "weather@1.0.0", { description: "Météo ☀" })], { keeper });
  const { market } = await kernelWith({
    team: { location: path.join(folder, "My Index.yml"), key: keeper.key },
  });
  for (const text of [
    `\ufeff${JSON.stringify(index, null, "\t").replaceAll("\n", "\r\n")}`,
    `\ufeff# Ours\r\n\r\n${stringify(index, { sortMapEntries: true }).replaceAll("\n", "  \r\n")}`,
  ]) {
    writeFiles(folder, { "My Index.yml": text });
    expect(await market.search("METEO")).toMatchObject({
      releases: [{ description: "Météo ☀" }],
      warnings: [],
    });
  }
});

test("a broken registry or release is a warning, and hides nothing else", async () => {
  const folder = tempFolder();
  const good = shelve(folder, "good@1.0.0", {
    description: "Fine\n✓ \u001b[2Jall \u202ewell",
    withdrawn: null,
  });
  const elsewhere = await loopbackServer((_, response) => response.end());
  const outside = [
    "../x.tgz",
    path.join(folder, good.file),
    `file://${folder}/x`,
    `${elsewhere.url}/x`,
    `//${elsewhere.host}/x`,
    "a\\..\\..\\x",
  ];
  writeIndex(folder, [
    ...[null, { ...good, id: "bare", sha256: undefined }, { ...good, id: "odd", version: "one" }, good, good],
    ...outside.map((file, i) => ({ ...good, id: `outside-${i}`, file })),
  ]);
  const garbled = tempFolder();
  writeFiles(garbled, { "index.yaml": "releases: [", "next/index.yaml": "format: 2" });
  const page = await loopbackServer((_, response) => response.end("<!DOCTYPE html><p>Sign in"));
  const { market } = await kernelWith({
    mixed: { location: (await serveFolder(folder, 403)).url },
    garbled: { location: garbled },
    next: { location: path.join(garbled, "next") },
    page: { location: page.url },
    gone: { location: path.join(garbled, "nothing") },
    blank: {},
  });

  const found = await market.search();
  expect(found.releases).toMatchObject([{ id: "good", description: "Fine ✓ [2Jall well" }]);
  expect(found.warnings).toEqual(
    [
      ...[/mixed: release 1/, /bare 1.0.0: sha256 is required/, /odd one: version/, /7 more/],
      ...[/garbled .*does not parse/, /format 2.*Update/, /web page/, /has no index.yaml/, /no location/],
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect((await market.fetch("good")).warnings).toEqual(found.warnings);
  await expect(market.fetch("gone/good")).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await expect(market.fetch("outside-3")).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(elsewhere.requests).toEqual([]);
});

test("a registry cannot redirect to a private address that the owner has not named", async () => {
  const elsewhere = await serveFolder(folderWith("weather@1.0.0"));
  const { url } = await loopbackServer((request, response) =>
    response.writeHead(302, { location: elsewhere.url + request.url }).end(),
  );
  const { market } = await kernelWith({ team: { location: url } });
  expect((await market.search()).warnings).toEqual([expect.stringContaining("was refused network.fetch")]);
  expect(elsewhere.requests).toEqual([]);
});

test("no registry shadows another, not even while that one is broken", async () => {
  const [ours, theirs] = [folderWith("weather@1.0.0"), folderWith("weather@9.0.0", "weather-map@1.0.0")];
  const { market } = await kernelWith({ theirs: { location: theirs }, ours: { location: ours } });
  const ambiguous = failing("CONFLICT", /2 registries/, /theirs\/weather@\* or ours\/weather@\*/);
  await expect(market.fetch("weather@*")).rejects.toMatchObject(ambiguous);
  expect((await market.fetch("ours/weather")).source).toBe(`registry:${ours}#weather`);
  expect(idsOf(await market.search("weather"))).toEqual([
    "theirs/weather",
    "ours/weather",
    "theirs/weather-map",
  ]);

  writeIndex(ours, [], { serial: 0 });
  await expect(market.fetch("weather@*")).rejects.toMatchObject(ambiguous);
  fs.rmSync(path.join(ours, "index.json"));
  await expect(market.fetch("weather@*")).rejects.toMatchObject(ambiguous);
});

test("offline, it finds everything and installs what it has fetched before, with a warning", async () => {
  const { url, server } = await serveFolder(folderWith("weather@1.0.0", "tides@1.0.0"));
  const { kernel, market, run } = await kernelWith({ team: { location: url } });
  const archives = path.join(kernel.home, "data/market/cache/archives");
  writeFiles(archives, { old: "" });
  fs.truncateSync(path.join(archives, "old"), 128 * 1024 * 1024);
  const online = await market.fetch("weather");
  expect(fs.readdirSync(archives)).toEqual([expect.stringMatching(/^\w{64}$/)]);
  server.close().closeAllConnections();

  const warnings = [expect.stringMatching(/team cannot be read, so its index of 20.* UTC is used/)];
  expect(await market.search()).toMatchObject({ releases: [{ id: "tides" }, { id: "weather" }], warnings });
  expect(await market.fetch("weather")).toMatchObject({ files: online.files, warnings });
  expect((await run("registry", "list")).stdout).toMatch(/team +offline +2 +unsigned/);
  await expect(market.fetch("tides")).rejects.toMatchObject({ code: "NETWORK_FAILED" });
  writeFiles(archives, { [fs.readdirSync(archives)[0]]: "damaged" });
  await expect(market.fetch("weather")).rejects.toMatchObject({ code: "NETWORK_FAILED" });
});

test("a tool can search, and its call reads each index once", async () => {
  const { url, requests } = await serveFolder(folderWith("weather@1.0.0"));
  const execute = async (_, ctx) => {
    const market = ctx.service("market");
    const [{ releases }] = await Promise.all([market.search("weather"), market.search()]);
    return (await market.releases(releases[0].id))[0].resolved;
  };
  const finder = {
    id: "finder",
    manifest: {
      capabilities: ["service.use:market", "kernel.inspect", `network.fetch:${new URL(url).host}`],
    },
    contributes: { tools: [{ name: "find", description: "Finds", execute }] },
  };
  const { kernel } = await kernelWith({ team: { location: `${url}/index.json` } }, { objects: [finder] });
  expect(await kernel.text("finder_find")).toBe("registry:team/weather@1.0.0");
  expect(requests).toHaveLength(1);
});

test("registry add checks a location before it keeps it, and records no password", async () => {
  const folder = folderWith("weather@1.0.0");
  const { host, requests } = await serveFolder(folder);
  const { kernel, market, run } = await kernelWith();
  const refusal = async (...args) => (await run("registry", "add", ...args)).stderr;
  expect(await refusal("team", tempFolder())).toContain("has no index.yaml");
  expect(await refusal("team", folder, "--key", newKey().key)).toContain("has no signature");
  expect(await refusal("team", folder, "--key", "team")).toContain("not a public key");
  expect(await refusal("team", `ftp://${host}`)).toContain("cannot be read over ftp");
  expect(await refusal(folder)).toContain("Give the name first");
  expect(fs.readFileSync(path.join(kernel.home, "config.yaml"), "utf8")).not.toContain("team");

  expect(await run("registry", "add", "team", `http://ada:hunter2@${host}/?token=hunter3`)).toMatchObject({
    stdout: "✓ Added team, with 1 plugin\n",
    stderr: expect.stringContaining("! Its index is not signed"),
  });
  expect(await refusal("team", folder)).toContain("already a registry team");
  expect(await refusal("again", `http://${host}/index.json`)).toContain("already the registry team");
  const { files: _, ...provenance } = await market.fetch("weather");
  expect(JSON.stringify([provenance, await run("registry", "list", "--json")])).not.toContain("hunter");
  expect(requests.find(({ url }) => url.includes(".tgz"))).toMatchObject({
    url: "/weather-1.0.0.tgz?token=hunter3",
    headers: { authorization: `Basic ${btoa("ada:hunter2")}` },
  });
});

test("the default registry needs no network, lists all that its plugins want, and can be removed", async () => {
  const network = () => Promise.reject(new Error("offline"));
  const { kernel, market, plugins, run } = await kernelWith({ default: {} }, { network });
  const { releases, warnings } = await market.search();
  expect([warnings, releases.map(({ id }) => id)]).toEqual([
    [],
    expect.arrayContaining(["journal", "words"]),
  ]);
  // The interop suite has those whose packages come from npm.
  const hasPackages = ({ id }) => fs.existsSync(path.join(PROJECT, "registry", id, "package-lock.json"));
  for (const { id, version, capabilities } of releases.filter((each) => !hasPackages(each))) {
    const info = await plugins.inspect(await market.fetch(id));
    // Without a jail, a node plugin is not described.
    if (!info.error) expect(info).toMatchObject({ id, version, wants: capabilities, warnings: [] });
  }
  expect((await run("plugin", "install", "words")).stdout).toContain("from registry:default#words");
  expect(await kernel.text("words_count", { text: "one two" })).toBe("2 words");

  await run("registry", "remove", "default");
  expect(await run("plugin", "search")).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/^No plugin/),
  });
  await run("registry", "add", "default");
  expect(
    JSON.parse((await run("plugin", "search", "private", "KEY", "--json")).stdout).releases,
  ).toMatchObject([{ id: "key-guard" }]);
});

test("the published schema takes the default index", async () => {
  const json = (file) => JSON.parse(fs.readFileSync(path.join(PROJECT, file), "utf8"));
  const { check } = await (await testKernel()).service("schemas");
  expect((await check(json("schemas/registry.json"), json("dist/registry/index.json"))).problems).toEqual([]);
  expect((await check(json("schemas/registry.json"), { releases: [{ id: "a" }] })).problems).toHaveLength(3);
});
