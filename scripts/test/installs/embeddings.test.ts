import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { readManifest, root } from "../../lib/workspace.ts";
import { allTarballs, projectWith, SLOW, tarballs } from "./project.ts";

const examples = join(root, "examples");
const TOKENIZERS = "@huggingface/tokenizers";

describeWith(tarballs, "the embeddings example, with cuda-node installed from its tarballs", () => {
  const project = projectWith(() => [
    "--ignore-scripts",
    `${TOKENIZERS}@${readManifest(examples).dependencies[TOKENIZERS]}`,
    ...allTarballs(),
  ]);

  test("gives transformers' embeddings from the real weights", { timeout: SLOW }, async () => {
    const wanted = JSON.parse(readFileSync(join(examples, "test/models/results.json"), "utf8")).minilm;
    const [query, sentence] = wanted.texts;
    for (const name of ["models", "choose-device.ts"])
      cpSync(join(examples, name), join(project.folder, name), { recursive: true });
    writeFileSync(join(project.folder, "lines.txt"), sentence);
    const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
    const args = [query, "--file", "lines.txt", "--save", "embeddings.json"];
    const { stdout } = await project.run(process.execPath, tsx, "models/search.ts", ...args);

    const [first, second] = wanted.embeddings;
    const score = first.reduce((sum, value, i) => sum + value * second[i], 0);
    expect(stdout).toContain(`${score.toFixed(3)} ${sentence}`);
    const got = JSON.parse(readFileSync(join(project.folder, "embeddings.json"), "utf8")).flat();
    const distances = [...first, ...second].map((value, i) => Math.abs(value - got[i]));
    expect(Math.max(...distances)).toBeLessThan(1e-4);
  });
});
