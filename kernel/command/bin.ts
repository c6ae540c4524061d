#!/usr/bin/env node
import path from "node:path";
import v8 from "node:v8";
import { invocationOf } from "./invocation.ts";
import { Scripts } from "./scripts.ts";

const invocation = invocationOf(process.argv.slice(2), process.env);

// Once a flag is set, Node compiles its own modules from source, which takes twice as long. Most commands use these.
for (const name of ["assert", "crypto", "dns", "http", "perf_hooks", "worker_threads"])
  process.getBuiltinModule(name);

// A short run would spend a third of its time and memory on optimising code. What is really busy still gets there.
v8.setFlagsFromString("--wasm-tiering-budget=2000000000");
// A V8 that does not know a flag says so on every start.
if (/^v20\./.test(process.version)) v8.setFlagsFromString("--interrupt-budget=3000000");
if (/^v2[2-6]\./.test(process.version)) v8.setFlagsFromString("--invocation-count-for-turbofan=100000");
// Room for new objects would grow by 10 to 30 MB, which only a server under load gains from.
if (!invocation.isServer) v8.setFlagsFromString("--semi-space-growth-factor=1");

// What is cached there runs with the owner's rights, so by default it is where no plugin may write.
const cache = process.env.NODE_COMPILE_CACHE || path.join(invocation.firstHome, "cache");
const scripts = new Scripts(path.join(cache, "compiled-kernel"));
await (scripts.load("./main.js") as typeof import("./main.ts")).main(invocation);
scripts.save();
