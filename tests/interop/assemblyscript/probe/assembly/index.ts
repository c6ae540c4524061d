// Uses every function of the SDK, for sdk.test.ts.
import {
  ContentPart,
  command,
  ctx,
  Denial,
  fail,
  HttpResponse,
  hook,
  Json,
  provide,
  ResourceRef,
  ToolOutcome,
  ToolResult,
  ToolUse,
  tool,
} from "@agent-kernel/as-sdk";

class Nothing {}

class Text {
  text!: string;
}

class Stop {
  /** Ask ada@example.org, or "Bo" */
  place!: string;
  onward: Stop[] | null = null;
}

class Trip extends Text {
  /**
   * How to
   * travel
   * @enum ["rail", "road"]
   * @see the timetable
   */
  mode: string = "rail";
  /** @minimum 1 @maximum 9 */
  seats: i32 = 1;
  // No description
  bags: u8 = 0;
  id: i64 = 0;
  price: f64 = 2;
  isReturn: bool = false;
  note: string | null = null;
  stops: Stop[] = [];
  fares: Map<string, f64> | null = null;
  extra: Json | null = null;
  private secret: i32 = 0;

  get hidden(): i32 {
    return this.secret;
  }
}

class Settings {
  unit!: string;
  count!: i32;
}

tool<Text>(
  "relay",
  "",
  (input) => ctx.callTool("read", Json.object().set("path", input.text).set("plain", true)).value.text,
);
tool<Trip, Trip>("trip", "Gives its input back", (trip) => trip);
tool<Text>("echo", "", (input) => input.text);
tool<Text, Json>("parse", "", (input) => Json.parse(input.text).value);
tool<Text>("unquote", "", (input) => Json.parse(input.text).value.text);
tool<Nothing, void>("silent", "", () => {});
tool<Text, ToolResult>("picture", "", (input) => ({
  content: [
    { text: "A picture" },
    ContentPart.image("image/png", Uint8Array.wrap(String.UTF8.encode(input.text))),
  ],
  details: Json.object().set("width", 0).set("width", 1),
}));

function endless(text: string): string {
  return endless(text.substring(0)) + text;
}

tool<Text>("break", "", (input) => {
  if (input.text === "throw") throw new Error("Café is closed");
  if (input.text === "fail") fail("SOLD_OUT", "No seats", "Try tomorrow.");
  if (input.text === "assert") assert(input.text === "");
  if (input.text === "recurse") return endless(input.text);
  return Json.parse(input.text).value.to<Stop[]>().at(0).place;
});

tool<Text>("refused", "", (input) => {
  const result = ctx.secrets.read("other");
  if (input.text === "value") return result.value;
  if (input.text === "go on") ctx.store.set("reached", true);
  if (input.text !== "look") return "unnoticed";
  const error = result.error;
  return error === null ? "" : `${error.code} in ${ctx.pluginId}`;
});

tool<Nothing, f64[]>("library", "", () => {
  console.log("by console");
  trace("by trace", 2, 1, 2.5);
  ctx.log.debug("at debug");
  ctx.log.warn("at warn", Json.object().set("n", 1));
  ctx.log.error("at error");
  return [f64(Date.now()), Math.random()];
});

tool<Nothing, Json>("about", "", () =>
  Json.object()
    .set("pluginDir", ctx.pluginDir)
    .set("origin", ctx.origin)
    .set("key", ctx.secrets.read("key").value.length)
    .set("can", ctx.call<bool>("can", [Json.from("network.listen")]).value)
    .set("sum", ctx.service<i32>("sums", "add", [Json.from(2), Json.from(3)]).value),
);

tool<Nothing, Json>("config", "", () => {
  const before = ctx.config.getAll<Settings>();
  ctx.config.set("count", before.count + 1);
  return Json.array()
    .push(before)
    .push(ctx.config.get<string>("unit"))
    .push(ctx.config.get<string | null>("none"));
});

tool<Text, Json>("store", "", (input) => {
  ctx.store.set("seen", ctx.store.get<string[]>("seen", []).concat([input.text]));
  ctx.store.set("spare", 1);
  const before = ctx.store.keys("sp");
  ctx.store.delete("spare");
  return Json.array().push(ctx.store.get<string[]>("seen", [])).push(before).push(ctx.store.keys());
});

tool<Text, void>("copy", "", (input) => {
  ctx.resources.write(
    ResourceRef.workspace("copy"),
    ctx.resources.read(ResourceRef.workspace(input.text)).value.content,
  );
});

tool<Nothing, Json>("files", "", () => {
  const files = ctx.resources;
  const first = ResourceRef.mount("workspace", "d/a.txt");
  const second = ResourceRef.workspace("d/b.txt");
  const third = ResourceRef.workspace("d/c.txt");
  const stale = files.write(first, "one é\n").value;
  files.edit(first, [{ oldText: "one", newText: "two" }], files.append(first, "more\n").value);
  const conflict = files.write(first, "lost", stale).error;
  files.copy(first, second);
  files.move(second, third);
  files.trash(third);
  files.mkdir(ResourceRef.workspace("d/kept"));
  files.mkdir(ResourceRef.workspace("d/gone/too"));
  files.delete(ResourceRef.workspace("d/gone"), true);
  files.write(ResourceRef.localFile(`${ctx.dataDir}/out.txt`), "staged");
  return Json.object()
    .set("conflict", conflict)
    .set("text", files.read(first).value.text)
    .set("part", files.read(first, 1, 2).value.text)
    .set("stats", [files.stat(first).value, files.stat(third).value])
    .set("items", files.list(ResourceRef.workspace("d")).value)
    .set("matches", files.search(ResourceRef.workspace("d"), "more").value)
    .set("path", files.materialize(first).value)
    .set("staged", ctx.stageFile(`${ctx.dataDir}/out.txt`, "Out").value);
});

tool<Text>("post", "", (input) => {
  const headers = new Map<string, string>().set("x-key", ctx.secrets.ref("key"));
  const response: HttpResponse = ctx.network.request({
    url: input.text,
    method: "POST",
    headers,
    body: Json.from("né"),
  }).value;
  return `${response.status} ${response.headers.get("x-reply")} ${response.text}`;
});

tool<Text, Json>("shell", "", (input) => {
  const env = new Map<string, string>().set("WHO", "Zoë");
  return Json.from(ctx.process.exec("sh", ["-c", input.text], { stdin: "in", env }).value);
});

command<Trip>("plan trip", { description: "Plan a trip", positionals: ["text"] }, (trip) =>
  trip.text.repeat(trip.seats),
);

hook<ToolUse, Denial | null>("tool.before", (use) =>
  use.input.get("text").text === "forbidden" ? { deny: `Not ${use.name}` } : null,
);

hook<ToolOutcome, ToolOutcome | null>("tool.after", (outcome) => {
  if (outcome.input.get("text").text !== "shout") return null;
  outcome.result.content = [{ text: outcome.result.text.toUpperCase() }];
  return outcome;
});

hook<Json>("session.started", () => {
  ctx.store.set("session", true);
});

provide<string>("joiner", "join", (args) => {
  const caller = ctx.caller;
  return `${args.at(0).to<string[]>().join(args.at(1).text)} for ${caller === null ? "nobody" : caller.id}`;
});
