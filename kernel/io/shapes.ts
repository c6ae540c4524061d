import path from "node:path";
import type { Frame } from "../calls/frame.ts";
import type { Host } from "../host.ts";
import { grantOf } from "../plugins/grants.ts";
import { parseCapability } from "../policy/capabilities.ts";
import { matchesName } from "../policy/glob.ts";
import { type Places, runsLater } from "./places.ts";

/**
 * Judging each file of a large folder would take seconds. The policy cannot tell apart names that no rule, grant or
 * known place mentions, so a path's shape leaves those out, and paths of one shape need judging only once.
 */
export function shapes(host: Host, frame: Frame, places: Places): (file: string) => string {
  const fold = (text: string): string => text.toLowerCase().normalize();
  const scopes = [
    ...host.registry.wiring.rules.all.flatMap(({ capability, except = [] }) => [
      capability,
      ...except.map((scope) => `:${scope}`),
    ]),
    ...grantOf(host, frame.actor, frame.version),
    ...[...host.registry.plugins.values()].flatMap((plugin) => grantOf(host, plugin)),
  ].flatMap((capability) => parseCapability(capability).scope ?? []);
  const words = new Set([...scopes, ...places.landmarks].flatMap((text) => fold(text).split(/[\\/]/)));
  const patterns = [...words].filter((word) => word.includes("*") && /[^*]/.test(word));

  function blurred(name: string): string {
    const folded = fold(name);
    // On Windows a name may also be refused for its spelling, and elsewhere it may hold a backslash.
    const isMentioned = words.has(folded) || /[\\:~]|[. ]$/.test(name);
    return isMentioned || patterns.some((pattern) => matchesName(pattern, folded)) ? name : "";
  }

  let folder = { path: "", shape: "" };
  return (file) => {
    const end = file.lastIndexOf(path.sep) + 1;
    if (end !== folder.path.length || !file.startsWith(folder.path))
      folder = { path: file.slice(0, end), shape: file.slice(0, end).split(path.sep).map(blurred).join("/") };
    return `${runsLater(file)}${folder.shape}${blurred(file.slice(end))}`;
  };
}
