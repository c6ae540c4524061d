import { expect, test } from "vitest";
import { visibleLine } from "./text.ts";

test("a registry's text loses what cannot be seen, but for joiners, and is cut between characters", () => {
  expect(visibleLine(" a\u202e\u{e0041}b\x1b\n\x85c\u200dd ")).toBe("ab c\u200dd");
  expect(visibleLine("a🌍🌍", 3)).toBe("a…");
});
