import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { onTestFinished } from "vitest";
import { PROJECT, tempFolder } from "../support.ts";

const INSIDE = `
import net from "node:net";
import { createEmulator } from "emulate";
const [options, socket] = process.argv.slice(1);
await createEmulator({ ...JSON.parse(options), port: 4000 });
net.createServer((near) => near.pipe(net.connect(4000, "127.0.0.1")).pipe(near)).listen(socket, () => console.log("ready"));`;

/**
 * One of the package emulate's services, on loopback. It listens on every interface, so it runs in a network of its
 * own, and is reached through a socket in a folder.
 */
export async function emulator(service: string, seed: object) {
  const socket = path.join(tempFolder(), "socket");
  const node = [
    process.execPath,
    "--input-type=module",
    "-e",
    INSIDE,
    JSON.stringify({ service, seed }),
    socket,
  ];
  const child = spawn("bwrap", ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", ...node], {
    cwd: PROJECT,
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data", { signal: AbortSignal.timeout(60_000) });

  const relay = net.createServer((near) => {
    const far = net.connect(socket).on("error", () => near.destroy());
    near
      .on("error", () => far.destroy())
      .pipe(far)
      .pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  return `http://127.0.0.1:${(relay.address() as net.AddressInfo).port}`;
}
