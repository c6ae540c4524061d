import { definePlugin } from "agent-kernel/sdk";
import { type Masked, maskRequest, maskText } from "./masking.ts";
import { RULE_SETS } from "./rule-sets.ts";

export default definePlugin({
  activate: (): Masked => ({ messages: new WeakMap(), systems: new WeakMap() }),
  provides: { mask: (ctx) => ({ apply: (text) => maskText(String(text), ctx) }) },
  hooks: { "model.request": ({ request }, ctx) => maskRequest(request, ctx) },
  contributes: { ruleSets: RULE_SETS },
});
