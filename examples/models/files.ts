// Finds a model's files: in a folder of yours, or on Hugging Face.
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readFile, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Tokenizer } from "@huggingface/tokenizers";

const FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"];

/** The folder itself, or the one that a model such as `openai-community/gpt2` is downloaded to, once. */
export async function folderOf(model: string): Promise<string> {
  if (existsSync(join(model, FILES[0]))) return model;
  const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "cuda-node-models", model);
  for (const file of FILES.filter((each) => !existsSync(join(folder, each)))) {
    const url = `https://huggingface.co/${model}/resolve/main/${file}`;
    console.error(`Downloading ${url}`);
    const { ok, status, body } = await fetch(url);
    if (!ok || body === null)
      throw new Error(`${model} is no folder with a model, and ${url} gave ${status}.`);
    await mkdir(folder, { recursive: true });
    const partial = join(folder, `${file}.${process.pid}`);
    await pipeline(body, createWriteStream(partial));
    await rename(partial, join(folder, file));
  }
  return folder;
}

export async function readJson(folder: string, name: string) {
  return JSON.parse(await readFile(join(folder, `${name}.json`), "utf8"));
}

export async function loadTokenizer(folder: string): Promise<Tokenizer> {
  return new Tokenizer(await readJson(folder, "tokenizer"), await readJson(folder, "tokenizer_config"));
}
