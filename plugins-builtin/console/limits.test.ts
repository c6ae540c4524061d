import { expect, onTestFinished, test, vi } from "vitest";
import { servingKernel } from "../../tests/serving.ts";

test("a link signs the owner in for 60 minutes", async () => {
  const { api } = await servingKernel();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  async function statusAfter(ms) {
    const [, code] = (await api("/api/v1/console", {}))[1].link.split("#code=");
    vi.setSystemTime(Date.now() + ms);
    return (await api("/console/sign-in", { code }))[0];
  }
  expect([await statusAfter(3_599_999), await statusAfter(3_600_000)]).toEqual([200, 403]);
});

test("a dropped plugin may have 64 MB and 20,000 files", async () => {
  vi.stubGlobal("localStorage", { getItem: () => "en" }).stubGlobal("navigator", { language: "en" });
  onTestFinished(() => vi.unstubAllGlobals());
  const { assertFits } = await import("./web/plugins/packing.ts");
  const dropping = (count, size) => () => assertFits("large", Array(count).fill({ size }));
  for (const fits of [dropping(20_000, 1), dropping(64, 2 ** 20)]) expect(fits).not.toThrow();
  for (const past of [dropping(20_001, 1), dropping(1, 64 * 2 ** 20 + 1)]) expect(past).toThrow("64 MB");
});
