import path from "node:path";
import { KernelError } from "agent-kernel/sdk";

/** What a service manager is to keep running. */
export interface Service {
  name: string;
  command: string[];
  env: Record<string, string>;
  stopSeconds: number;
}

export interface User {
  name: string;
  uid: number;
  home: string;
  configHome?: string;
}

/** A unit's file, and the commands around it. */
export interface Unit {
  file: string;
  text: string;
  /** Their failure is no fault, as nothing may be running. */
  stop: string[][];
  start: string[][];
  /** Lets it outlive a logout. */
  linger?: string[];
  caution?: string;
}

export function unitFor(platform: string, service: Service, user: User): Unit {
  if ([...service.command, ...Object.values(service.env)].some((text) => /\p{Cc}/u.test(text)))
    throw new KernelError(
      "INVALID_INPUT",
      "A unit cannot name a path that has a line end or a control character in it",
    );
  if (platform === "linux") return systemd(service, user);
  if (platform === "darwin") return launchd(service, user);
  throw new KernelError("UNAVAILABLE", "A service can be installed only on Linux and macOS", {
    hint: "Have the system's task scheduler run: kernel serve",
  });
}

function systemd({ name, command, env, stopSeconds }: Service, user: User): Unit {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
  const systemctl = (verb: string): string[] => ["systemctl", "--user", verb, `${name}.service`];
  // Variables are expanded in a command's arguments, and not in its program.
  const words = command.map((word, i) => quoted(i === 0 ? word : word.replaceAll("$", "$$$$")));
  return {
    file: path.posix.join(user.configHome || `${user.home}/.config`, "systemd/user", `${name}.service`),
    text: `[Unit]
Description=agent-kernel
StartLimitIntervalSec=0

[Service]
ExecStart=${words.join(" ")}
${Object.entries(env)
  .map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`)
  .join("\n")}
Restart=always
RestartSec=5
# Only the kernel gets SIGTERM, so that the tools of a turn that it is finishing run on.
KillMode=mixed
TimeoutStopSec=${stopSeconds}
# That has the token in it. The log is in the home.
StandardOutput=null

[Install]
WantedBy=default.target
`,
    stop: [systemctl("stop"), systemctl("disable")],
    start: [["systemctl", "--user", "daemon-reload"], systemctl("enable"), systemctl("restart")],
    linger: ["loginctl", "enable-linger", user.name],
  };
}

function launchd({ name, command, env, stopSeconds }: Service, { home, uid }: User): Unit {
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;
  const file = path.posix.join(home, "Library/LaunchAgents", `${name}.plist`);
  const variables = Object.entries(env).map(([key, value]) => `<key>${key}</key>${string(value)}`);
  return {
    file,
    text: `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key><array>${command.map(string).join("")}</array>
  <key>EnvironmentVariables</key><dict>${variables.join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>${stopSeconds}</integer>
  <key>LimitLoadToSessionType</key>${string("Background")}
</dict>
</plist>
`,
    stop: [["launchctl", "bootout", `user/${uid}/${name}`]],
    start: [["launchctl", "bootstrap", `user/${uid}`, file]],
    caution: "After a reboot, macOS starts it only once you have logged in.",
  };
}
