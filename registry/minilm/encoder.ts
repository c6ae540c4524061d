import type { Context } from "agent-kernel/sdk";
import { modelFile } from "./files.ts";

/** The model was trained on no more. */
const MAX_TOKENS = 256;

export type Encoder = (text: string) => Promise<number[]>;

export async function loadEncoder(ctx: Context): Promise<Encoder> {
  const [{ env, InferenceSession, Tensor }, { Tokenizer }] = await Promise.all([
    import("onnxruntime-web"),
    import("@huggingface/tokenizers"),
  ]);
  const json = async (name: "tokenizer.json" | "tokenizer_config.json"): Promise<object> =>
    JSON.parse(String(await modelFile(ctx, name)));
  const tokenizer = new Tokenizer(await json("tokenizer.json"), await json("tokenizer_config.json"));
  // The jail allows no threads.
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(await modelFile(ctx, "onnx/model_quantized.onnx"));

  return async (text) => {
    const { ids: all } = tokenizer.encode(text);
    const ids = all.length > MAX_TOKENS ? [...all.slice(0, MAX_TOKENS - 1), ...all.slice(-1)] : all;
    const row = (values: number[]): unknown =>
      new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);
    const { last_hidden_state: states } = await session.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    });
    // A text's vector is the mean of its tokens', at the length 1.
    const size = states.data.length / ids.length;
    const sum = Array.from({ length: size }, (_, i) =>
      ids.reduce((total, _id, token) => total + Number(states.data[token * size + i]), 0),
    );
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  };
}
