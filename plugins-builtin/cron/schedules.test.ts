import fc from "fast-check";
import { expect, test } from "vitest";
import { newsIn, promptFor, TEMPLATE } from "./heartbeat.ts";
import { instantOf, isWithin, nextAfter, scheduleOf } from "./schedules.ts";
import { upcoming } from "./trying.ts";

const NEW_YORK = "America/New_York";

test.each([
  ["30 2 * * *", NEW_YORK, "2027-03-13T08:00Z", "2027-03-14T07:00 2027-03-15T06:30"],
  ["30 2,14 * * *", NEW_YORK, "2027-03-14T00:00Z", "2027-03-14T07:00 2027-03-14T18:30"],
  ["30 1 * * *", NEW_YORK, "2027-11-07T04:30Z", "2027-11-07T05:30 2027-11-08T06:30"],
  ["0 * * * *", NEW_YORK, "2027-11-07T04:30Z", "2027-11-07T05:00 2027-11-07T06:00 2027-11-07T07:00"],
  ["0 9 * * 1-5", "Europe/Paris", "2027-10-29T07:00Z", "2027-11-01T08:00"],
  [
    "0 9 13 * 5",
    "UTC",
    "2027-04-01T00:00Z",
    "2027-04-02T09:00 2027-04-09T09:00 2027-04-13T09:00 2027-04-16T09:00",
  ],
  ...["7", "0", "SUN", "sun"].map((day) => [
    `0 8 * * ${day}`,
    "UTC",
    "2027-01-01T00:00Z",
    "2027-01-03T08:00",
  ]),
  ["0 0 29 2 *", "UTC", "2027-01-01T00:00Z", "2028-02-29T00:00"],
  ["@daily", "asia/tokyo", "2027-01-01T00:00Z", "2027-01-01T15:00"],
  ["30d", "UTC", "2027-01-01T00:00Z", "2027-01-31T00:00 2027-03-02T00:00"],
  ["2027-06-01T09:00", "Asia/Shanghai", "2027-01-01", "2027-06-01T01:00"],
  ["2027-06-01", "Asia/Shanghai", "2027-01-01", "2027-05-31T16:00"],
])("C1, C2, C3, C4, C5, C7, C14: %s in %s after %s comes at %s", (expr, zone, from, expected) => {
  const instants = upcoming({ expr, zone, from, count: expected.split(" ").length });
  expect(instants.map((instant) => instant.slice(0, 16)).join(" ")).toBe(expected);
});

test.each([
  [{ cron: "0 0 30 2 *" }, "UTC", "never comes"],
  [{ cron: "*/0 * * * *" }, "UTC", "not a cron expression"],
  [{ cron: "* * * * * *" }, "UTC", "not a cron expression"],
  [{ cron: "0 9 * * *" }, "Mars/Base", "no time zone Mars/Base"],
  [{ every: "0" }, "UTC", "not a length of time"],
  [{ every: "0s" }, "UTC", "not a length of time"],
  [{ every: "1 month" }, "UTC", "not a length of time"],
  [{ every: "3661d" }, "UTC", "to ten years"],
  [{ at: "2027-02-30" }, "UTC", "not a date"],
  [{ at: "9" }, "UTC", "not a date"],
  [{ at: "2020-01-01" }, "UTC", "is past"],
  [{ at: "09:00", every: "1h" }, "UTC", "by one of"],
])("C6: %j in %s is refused", (when, zone, message) => {
  expect(() => scheduleOf(when, zone, Date.parse("2027-01-01"))).toThrow(message);
});

test("days and hours are the user's, whatever the date in UTC", () => {
  // A Saturday morning in Tokyo.
  const at = (text) =>
    new Date(instantOf(text, "Asia/Tokyo", Date.parse("2027-01-01T23:00Z"))).toISOString().slice(0, 16);
  expect(["tomorrow 09:00", "9am", "07:00", "Sat 7:00", "friday at 5:30 pm"].map(at)).toEqual([
    "2027-01-03T00:00",
    "2027-01-02T00:00",
    "2027-01-02T22:00",
    "2027-01-08T22:00",
    "2027-01-08T08:30",
  ]);
  expect(
    ["12:59", "13:00", "15:10", "22:00"].map((time) =>
      isWithin("22:00-7", "Asia/Tokyo", Date.parse(`2027-01-01T${time}Z`)),
    ),
  ).toEqual([false, true, true, false]);
});

test("the next run is always later, and an interval keeps its phase", () => {
  const schedules = fc.constantFrom(
    { cron: "*/15 1-3 * * *" },
    { cron: "30 2 * * *" },
    { everyMs: 5_400_000, from: 7 },
  );
  const zones = fc.constantFrom(NEW_YORK, "Australia/Lord_Howe", "America/Santiago");
  fc.assert(
    fc.property(schedules, zones, fc.integer({ min: 1.8e12, max: 1.9e12 }), (schedule, zone, time) => {
      const next = nextAfter({ ...schedule, zone }, time);
      expect([
        next > time,
        next - time <= 26 * 3_600_000,
        nextAfter({ ...schedule, zone }, next - 1),
      ]).toEqual([true, true, next]);
    }),
    { seed: 9 },
  );
});

test("C15: a checklist with no task gives no prompt, and the all-clear hides only itself", () => {
  for (const empty of [
    TEMPLATE,
    "",
    "# Tasks\n<!-- none -->\n- [ ]\n",
    "# Tasks\r\n<!-- none\r\nyet -->\r\n- [ ]\r\n---\r\n* [X] Done\r\n",
  ])
    expect(promptFor(empty)).toBeUndefined();
  expect(promptFor("# Tasks\n- [ ] Look at the disk")).toContain("Look at the disk");
  expect(["**HEARTBEAT_OK**", "HEARTBEAT\\_OK ✓", "Disk full. HEARTBEAT_OK", "👍"].map(newsIn)).toEqual([
    "",
    "",
    "Disk full.",
    "👍",
  ]);
});

test("a heartbeat's prompt has the first 20,000 characters of its checklist", () => {
  expect(promptFor(`${"x".repeat(19_999)}yz`)).toMatch(/\nx{19999}y$/);
});
