// Starting a kernel and a sandbox costs more than most tests do.
import type { TestKernel } from "agent-kernel/testing";
import { afterAll } from "vitest";

/** The body of a tool that runs `input.body` as its own, so that one plugin serves many tests. */
export const RUN_BODY = `return new (async () => {}).constructor("input", "ctx", input.body)(input, ctx)`;

/** One kernel for the tests of a `describe` or a file. The first test that asks makes it, but does not close it. */
export function sharedKernel(make: () => Promise<TestKernel>) {
  let made: Promise<TestKernel> | undefined;
  let close = async () => {};
  afterAll(() => close());
  return () => {
    made ??= make().then((kernel) => {
      close = kernel.close;
      return Object.assign(kernel, { close: async () => {} });
    });
    return made;
  };
}
