import fs from "node:fs";
import {
  type Caller,
  type Context,
  fetchOver,
  formatError,
  KernelError,
  type Logger,
  type Origin,
  serviceProxy,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { createResources } from "../io/files.ts";
import { resourceNamed } from "../io/places.ts";
import { createProcesses } from "../io/processes.ts";
import { createSecrets } from "../io/secrets.ts";
import { stageFile } from "../io/staging.ts";
import { authorize, judge, refuse } from "../policy/gate.ts";
import { LEVELS } from "../state/journal.ts";
import { createContributions } from "./contributing.ts";
import { type Frame, narrowOrigin } from "./frame.ts";
import { fire } from "./hooks.ts";
import { callService } from "./invoke.ts";
import { createConfig, createStore } from "./remembering.ts";
import { Scope } from "./scope.ts";

/** The longest delay that Node's timers take; a longer one would fire at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/**
 * What a plugin sees of a frame. One is made for every call, so each member is a getter: it costs nothing until
 * it is used, and still works once it has been destructured.
 */
export class CallContext implements Context {
  readonly pluginId: string;
  readonly pluginDir: string;
  readonly origin: Origin;
  readonly caller?: Caller;
  readonly state: unknown;
  readonly #host: Host;
  readonly #frame: Frame;

  constructor(host: Host, frame: Frame, state?: unknown) {
    this.pluginId = frame.actor.id;
    this.pluginDir = frame.actor.folder ?? "";
    this.origin = frame.origin;
    this.caller = frame.caller;
    this.state = state;
    this.#host = host;
    this.#frame = frame;
  }

  get dataDir(): string {
    const folder = this.#host.belongings.dataDir(this.#frame.actor.slot);
    fs.mkdirSync(folder, { recursive: true });
    return folder;
  }

  get signal(): AbortSignal {
    return this.#frame.scope.signal;
  }

  get log(): Logger {
    const at =
      (level: keyof Logger): Logger["info"] =>
      (message, details) =>
        this.#host.journal.log(level, this.pluginId, message, details);
    return Object.fromEntries(LEVELS.map((level) => [level, at(level)])) as Logger;
  }

  get config(): Context["config"] {
    return createConfig(this.#host, this.#frame);
  }

  get store(): Context["store"] {
    return createStore(this.#host, this.#frame);
  }

  get resources(): Context["resources"] {
    return createResources(this.#host, this.#frame);
  }

  get process(): Context["process"] {
    return createProcesses(this.#host, this.#frame, this);
  }

  get secrets(): Context["secrets"] {
    return createSecrets(this.#host, this.#frame);
  }

  get contributions(): Context["contributions"] {
    return createContributions(this.#host, this.#frame);
  }

  get network(): Context["network"] {
    const request: Context["network"]["request"] = async (asked) =>
      (await this.#host.network()).request(this.#frame, asked);
    return {
      request,
      fetch: fetchOver(request),
      socket: async (asked) => (await this.#host.network()).socket(this.#frame, asked),
    };
  }

  get hooks(): Context["hooks"] {
    return { fire: (name, payload) => fire(this.#host, this.#frame, name, payload) as never };
  }

  get service(): Context["service"] {
    return (name) => serviceProxy((method, args) => callService(this.#host, this.#frame, name, method, args));
  }

  get authorize(): Context["authorize"] {
    return async (capability, name = "", text) => {
      const resource = await resourceNamed(this.#host, this.#frame, capability, name);
      await authorize(this.#host, this.#frame, capability, resource, () => (text ? { text } : undefined));
    };
  }

  get can(): Context["can"] {
    return async (capability, name = "") => {
      const resource = await resourceNamed(this.#host, this.#frame, capability, name);
      return judge(this.#host, this.#frame, capability, resource).effect !== "deny";
    };
  }

  get stageFile(): Context["stageFile"] {
    return (file) => stageFile(this.#host, this.#frame, file);
  }

  get onClose(): Context["onClose"] {
    return (release) => void this.#frame.scope.onClose(() => this.#logged(release));
  }

  get setTimeout(): Context["setTimeout"] {
    return (callback, ms) => this.#schedule(false, callback, ms);
  }

  get setInterval(): Context["setInterval"] {
    return (callback, ms) => this.#schedule(true, callback, ms);
  }

  get narrow(): Context["narrow"] {
    return ({ principals, labels, signal }) =>
      this.#derive(narrowOrigin(this.#frame.origin, principals, labels), signal);
  }

  get issue(): Context["issue"] {
    return (init, signal) => {
      const decision = judge(this.#host, this.#frame, "origin.issue", { name: "" });
      if (decision.effect !== "allow") refuse(this.#host, this.#frame, "origin.issue", "", decision);
      return this.#derive(this.#host.origin(init), signal);
    };
  }

  get pauseDeadlines(): Context["pauseDeadlines"] {
    return (wait) => this.authorize("deadline.pause").then(() => this.#frame.scope.pause(wait));
  }

  #derive(origin: Origin, signal?: AbortSignal): Context {
    const scope = signal ? new Scope(this.#frame.scope, signal) : this.#frame.scope;
    return new CallContext(this.#host, { ...this.#frame, origin, scope }, this.state);
  }

  #schedule(repeats: boolean, callback: () => unknown, ms: number): () => void {
    this.#frame.scope.assertOpen();
    const tick = (): void => {
      if (!repeats) clear();
      void this.#logged(callback);
    };
    const timer = setInterval(tick, Math.min(ms, MAX_DELAY_MS));
    const withdraw = this.#frame.scope.onClose(clear);
    function clear(): void {
      clearInterval(timer);
      withdraw();
    }
    return clear;
  }

  async #logged(callback: () => unknown): Promise<void> {
    try {
      await callback();
    } catch (thrown) {
      this.log.error(formatError(KernelError.from(thrown)));
    }
  }
}
