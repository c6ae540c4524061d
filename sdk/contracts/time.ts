import { KernelError, noteOn, type Origin } from "../core/index.ts";

/** The time zone of whoever a call is for: their chat's, or else this machine's. */
export function zoneOf(origin: Origin): string {
  return noteOn(origin, "zone") ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** A moment as people in a zone say it, such as `Wed 30 Dec 2026, 09:00 (Europe/Paris)`. */
export function formatTime(time: number, timeZone: string): string {
  const day = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  const date = new Date(time).toLocaleDateString("en-GB", { timeZone, ...day }).replace(",", "");
  return `${date}, ${new Date(time).toLocaleTimeString("en-GB", { timeZone, timeStyle: "short" })} (${timeZone})`;
}

/** A zone's name in its proper letter case, or an alias as it was given. Throws if there is no such zone. */
export function zoneNamed(given: string): string {
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: given.trim() }).resolvedOptions();
    return timeZone.toLowerCase() === given.trim().toLowerCase() ? timeZone : given.trim();
  } catch {
    throw new KernelError("INVALID_INPUT", `There is no time zone ${given}`, {
      hint: "One looks like Europe/Paris, or UTC.",
    });
  }
}
