import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { generate, readText } from "./generate.ts";
import { MAJORS } from "./libraries.ts";
import { ROOT, writeText } from "./store.ts";
import { fetchWheels, moveTo } from "./toolkit.ts";

const USAGE = `npm run generate                        writes the bindings from the committed models
npm run generate -- --check             fails if that would change a file
npm run generate -- --toolkit 13.5      first reads that toolkit's headers, and prints the API difference
    --from FOLDER                       takes them from a \`pip install --target\` folder instead of fetching`;

function move(toolkit: string, folders: readonly string[] | undefined): void {
  const [, first, minor] = /^(\d+)\.(\d+)$/.exec(toolkit) ?? [];
  const major = MAJORS.find((known) => known === Number(first));
  if (!major)
    throw new Error(
      `--toolkit needs a version of CUDA ${MAJORS.join(" or ")}, such as 13.5, got ${toolkit}.`,
    );
  console.log(moveTo(major, folders ?? [fetchWheels(major, Number(minor))]));
}

function main(): void {
  const { values } = parseArgs({
    options: {
      check: { type: "boolean" },
      toolkit: { type: "string" },
      from: { type: "string", multiple: true },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  if (values.toolkit ? values.check : values.from) throw new Error(USAGE);
  if (values.toolkit) move(values.toolkit, values.from);

  const stale = [...generate()].filter(
    ([path, text]) => !existsSync(join(ROOT, path)) || readText(path) !== text,
  );
  if (values.check && stale.length > 0) {
    throw new Error(
      ["These differ from what `npm run generate` writes:", ...stale.map(([path]) => path)].join("\n  "),
    );
  }
  for (const [path, text] of stale) writeText(join(ROOT, path), text);
  console.log(stale.length === 0 ? "The bindings are up to date." : `Wrote ${stale.length} files.`);
}

try {
  main();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
