import { type Context, definePlugin, type EmbeddingCall, KernelError } from "agent-kernel/sdk";
import { type Encoder, loadEncoder } from "./encoder.ts";

const MODEL = "all-MiniLM-L6-v2";

interface State {
  /** The download is the plugin's own doing, whoever's search needs it first. */
  own: Context;
  encoder?: Promise<Encoder>;
}

async function embed(
  { model, texts }: EmbeddingCall,
  { state }: Context<State>,
): Promise<{ vectors: number[][] }> {
  if (model.toLowerCase() !== MODEL.toLowerCase())
    throw new KernelError("NOT_FOUND", `minilm has only ${MODEL}`, {
      hint: `Set models.roles.embedding to minilm/${MODEL}.`,
    });
  state.encoder ??= loadEncoder(state.own).catch((thrown) => {
    state.encoder = undefined;
    throw thrown;
  });
  const encode = await state.encoder;
  const vectors: number[][] = [];
  for (const text of texts) vectors.push(await encode(text));
  return { vectors };
}

export default definePlugin({
  activate: (own): State => ({ own }),
  contributes: { providers: [{ name: "local", description: `${MODEL}, on this machine`, embed }] },
});
