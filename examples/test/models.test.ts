// The references are transformers' own results: see models/write.py.
import { fileURLToPath } from "node:url";
import * as np from "cuda-node/array";
import { expect, test } from "vitest";
import { loadGPT2 } from "../models/gpt2.ts";
import results from "./models/results.json";

test("GPT-2 gives transformers' logits, from a prompt and then from its cache", {
  timeout: 60_000,
}, async () => {
  const { tokens, logits } = results.gpt2;
  const read = (await loadGPT2(fileURLToPath(new URL("models/gpt2", import.meta.url))))();
  const steps = [tokens.slice(0, -3), ...tokens.slice(-3).map((token) => [token])];
  const got = np.stack(steps.map((step) => read(np.asarray(step, { dtype: "i64" }))));
  expect(await got.sub(np.asarray(logits)).abs().max().item()).toBeLessThan(1e-4);
  expect(() => read(np.zeros(7, { dtype: "i64" }))).toThrow("at most 136 tokens");
});
