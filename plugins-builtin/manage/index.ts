import { definePlugin } from "agent-kernel/sdk";
import { configCommands } from "./config.ts";
import { checks, doctorCommand, securityAuditCommand } from "./doctor.ts";
import { grantCommands } from "./grants.ts";
import { installCommands, uploadRoute } from "./install/installing.ts";
import { updateCommands } from "./install/updating.ts";
import { journalCommands } from "./journal.ts";
import { listingCommands } from "./listing.ts";
import { mountCommands } from "./mounts.ts";
import { sdkCommand } from "./sdk.ts";
import { secretCommands } from "./secrets.ts";
import { securityChecks } from "./security/checks.ts";
import { switchCommands } from "./switching.ts";
import { traceCommand } from "./trace.ts";

export default definePlugin({
  contributes: {
    commands: [
      ...listingCommands,
      ...installCommands,
      ...switchCommands,
      ...updateCommands,
      ...grantCommands,
      ...configCommands,
      ...mountCommands,
      ...secretCommands,
      ...journalCommands,
      sdkCommand,
      doctorCommand,
      securityAuditCommand,
      traceCommand,
    ],
    routes: [uploadRoute],
    checks: [...checks, ...securityChecks],
  },
});
