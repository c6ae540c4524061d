import { definePlugin } from "agent-kernel/sdk";
import { type Masked, maskRequest } from "./masking.ts";
import { RULE_SETS } from "./rule-sets.ts";

export default definePlugin({
  activate: (): Masked => new WeakMap(),
  hooks: { "model.request": ({ request }, ctx) => maskRequest(request, ctx) },
  contributes: { ruleSets: RULE_SETS },
});
