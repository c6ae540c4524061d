import { definePlugin } from "agent-kernel/sdk";
import { Thread } from "./thread.ts";

export default definePlugin({
  activate(ctx) {
    const thread = new Thread();
    ctx.onClose(() => thread.stop());
    return thread;
  },
  provides: { extract: (ctx) => ({ text: (document) => ctx.state.extract(document, ctx.signal) }) },
});
