// What is used of the two packages, which are fetched only when the plugin is installed.
declare module "onnxruntime-web" {
  export const env: { wasm: { numThreads: number } };
  export const Tensor: new (type: "int64", data: BigInt64Array, dimensions: number[]) => unknown;
  export const InferenceSession: {
    create(
      model: Uint8Array,
    ): Promise<{ run(inputs: object): Promise<{ last_hidden_state: { data: Float32Array } }> }>;
  };
}

declare module "@huggingface/tokenizers" {
  export const Tokenizer: new (
    tokenizer: object,
    config: object,
  ) => { encode(text: string): { ids: number[] } };
}
