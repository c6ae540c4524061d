import { type Context, existingSession, KernelError } from "agent-kernel/sdk";
import { Completer } from "./completer.ts";
import { Conversation } from "./conversation.ts";
import { Keys } from "./keys.ts";
import { chosenSkin, DEFAULT_SKIN, skinCalled } from "./skins/loading.ts";
import { obey, runCommand } from "./slash.ts";
import { Screen } from "./view/screen.ts";
import { words } from "./words.ts";

interface Options {
  session?: string;
  continue?: boolean;
  agent?: string;
}

/** Holds the terminal until the user leaves. */
export async function chat(ctx: Context, options: Options): Promise<undefined> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new KernelError("UNAVAILABLE", "kernel chat needs a terminal", {
      hint: 'In a script, use: kernel run "PROMPT"',
    });
  const session = options.continue ? (await existingSession(ctx, options.session)).name : options.session;
  // Otherwise the chat would open, and refuse every message. `main` is there even with `agents` disabled.
  if (options.agent && options.agent !== "main") await ctx.service("agents").get(options.agent);
  const plugins = ctx.service("plugins");
  const { version } = await plugins.about();

  const screen = new Screen();
  const conversation = new Conversation(ctx, screen, options.agent);
  const report = (thrown: unknown): void => screen.transcript.error(thrown);
  screen.transcript.note(`agent-kernel ${version}`, "accent");
  screen.transcript.note(words.welcome, "muted", { isJoined: true });
  screen.wear(DEFAULT_SKIN);
  await skinCalled(ctx, await chosenSkin(ctx)).then((skin) => screen.wear(skin), report);
  screen.editor.setAutocompleteProvider(new Completer(ctx));
  screen.editor.onSubmit = (text) => {
    if (text.trim() === "") return;
    screen.editor.addToHistory(text);
    submit(conversation, text).catch(report);
  };

  const left = new Promise<void>((leave) => {
    screen.onLeave = leave;
    ctx.signal.addEventListener("abort", () => leave());
  });
  // A signal or a crash must not leave the shell with no echo.
  const restore = (): void => screen.close();
  process.once("exit", restore);
  ctx.onClose(restore);
  try {
    new Keys(screen, conversation).listen();
    screen.open();
    begin(conversation, session)
      .then(() => plugins.watch())
      .catch(report);
    await left;
    await conversation.jobs.end();
    if (conversation.session) screen.transcript.note(words.goOn(conversation.resumeCommand), "muted");
    await screen.clearFoot();
  } finally {
    process.off("exit", restore);
    restore();
  }
}

async function begin(conversation: Conversation, session: string | undefined): Promise<void> {
  await conversation.switchTo(session);
  if (conversation.hasModel) return conversation.recallPrompts();
  conversation.screen.transcript.note(words.firstRun);
  conversation.jobs.add({ text: "/setup", run: (ctx) => runCommand({ ctx, conversation }, "setup") });
}

async function submit(conversation: Conversation, text: string): Promise<void> {
  if (!(await obey(conversation, text))) conversation.say(text);
}
