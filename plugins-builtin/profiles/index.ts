import { definePlugin } from "agent-kernel/sdk";
import { commands } from "./commands.ts";

export default definePlugin({ contributes: { commands } });
