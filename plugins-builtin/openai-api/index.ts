import { definePlugin } from "agent-kernel/sdk";
import { forget } from "./marks.ts";
import { routes } from "./routes.ts";

export default definePlugin({
  hooks: { "session.deleted": ({ id }, ctx) => forget(ctx, id) },
  contributes: { routes },
});
