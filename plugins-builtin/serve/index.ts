import { definePlugin } from "agent-kernel/sdk";
import { serveCommand } from "./command.ts";
import { serviceCommands } from "./service/commands.ts";

export default definePlugin({ contributes: { commands: [serveCommand, ...serviceCommands] } });
