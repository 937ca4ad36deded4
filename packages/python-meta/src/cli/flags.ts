import { type BuildFlags, buildFlags } from "@cuda-node/pathfinder";
import { shellWord } from "./shell-word.ts";

type Tool = "cmake-js" | "node-gyp";

export interface FlagsOptions {
  readonly major?: string;
  readonly static?: boolean;
  readonly includes?: boolean;
  readonly libs?: boolean;
  readonly for?: Tool;
  readonly json?: boolean;
}

/** Both tools read these as their own syntax, however they are quoted. */
const UNQUOTABLE = /["$;<>^\p{C}]/u;

/** Prints flags and nothing else, so that a build can capture them. */
export function flags(names: readonly string[], options: FlagsOptions): void {
  const { includes, libs, for: tool } = options;
  if (tool && includes === libs) throw new Error(`--for ${tool} needs one of --includes and --libs.`);
  const major = options.major === undefined ? undefined : Number(options.major);
  const found = buildFlags(names, { major, static: options.static });
  if (options.json) {
    console.log(JSON.stringify({ ...found, major: found.major ?? null }));
  } else if (tool) {
    console.log(listFor(tool, found, includes ? "includes" : "libs"));
  } else {
    const words = [...(includes || !libs ? found.cflags : []), ...(libs || !includes ? found.ldflags : [])];
    console.log(words.map(shellWord).join(" "));
  }
}

function listFor(tool: Tool, found: BuildFlags, part: "includes" | "libs"): string {
  const items = part === "includes" ? found.includePaths : found.ldflags;
  const unfit = items.find((item) => UNQUOTABLE.test(item));
  if (unfit) throw new Error(`${tool} cannot take ${JSON.stringify(unfit)}. Move or link that folder.`);
  const list = (all: readonly string[]) =>
    tool === "cmake-js" ? all.join(";") : all.map(shellWord).join(" ");
  if (process.platform === "win32") return list(items.map((item) => item.replaceAll("\\", "/")));
  // Both tools copy a linker's flags into a command as they are, and gyp does the same with folders.
  const escaped = items.map((item) => item.replace(/[^\p{L}\p{M}\p{N}_@+=:,./-]/gu, "\\$&"));
  if (part === "libs") return list([escaped.join(" ")]);
  return list(tool === "cmake-js" ? items : escaped);
}
