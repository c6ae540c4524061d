import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";
import { ownerOf } from "../../tests/working.ts";

test("ask_user gives the owner's choice or own words, and with nobody there says to go on", async () => {
  const kernel = await testKernel();
  const ask = (choices) => kernel.text("ask_user", { question: "Which colour?", choices });
  expect(await ask()).toMatch(/^Nobody is there to answer. Go on/);
  const asked = await ownerOf(kernel, ["Red", "Something else…", "Teal"]);
  expect([await ask(["Red"]), await ask(["Red"])]).toEqual([
    "The user answered: Red",
    "The user answered: Teal",
  ]);

  const member = await kernel.service("tools", {
    origin: { principals: [{ kind: "user", id: "sam", role: "member" }] },
  });
  expect([(await member.call("ask_user", { question: "Your PIN?" })).isError, asked.length]).toEqual([
    true,
    3,
  ]);
});
