import { expect, test } from "vitest";
import { testKernel, writeFiles } from "../../tests/support.ts";
import { ownerOf, shown } from "../../tests/working.ts";

const x = (length) => "x".repeat(length);

test("a profile's name has 40 characters, and 24,000 of its config are shown before an install", async () => {
  const kernel = await testKernel();
  expect(await shown(kernel, "profile", "create", x(40))).toContain("Made the profile");
  await expect(shown(kernel, "profile", "create", x(41))).rejects.toMatchObject({
    hint: expect.stringContaining("up to 40"),
  });

  const asked = await ownerOf(kernel, [true]);
  function install(name, length, ...flags) {
    const note = x(length - "  │ note: ".length);
    writeFiles(kernel.workspace, { [`${name}/config.yaml`]: { note } });
    return shown(kernel, "profile", "install", `./${name}`, ...flags);
  }
  await install("fits", 24_000);
  await expect(install("long", 24_001)).rejects.toThrow("too long to show");
  expect(await install("long", 24_001, "--yes")).toContain("Made the profile long");
  expect(asked).toMatchObject([{ detail: expect.stringContaining(x(23_990)) }]);
});
