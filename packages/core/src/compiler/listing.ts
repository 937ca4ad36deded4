// Asked to, NVRTC's front end lists all that it reads, so the cache need not predict that. A line that begins
// with L tells of a file that it enters, and one with X gives a line of code after its macros are expanded.
import { builtin } from "../platform/builtin.ts";
import { readFile } from "../platform/files.ts";
import type { Work } from "../platform/work.ts";
import type { Unit } from "./includes.ts";
import { ownTurn } from "./jobs.ts";
import { mayPaste, spliced } from "./macros.ts";
import { fromByteText } from "./text.ts";

const ENTERED = /^L \d+ "(.*)" 1\r?$/gm;
/** What `__TIME__` and `__DATE__` become, however a program comes to spell them. */
const CLOCK = /:\d\d:\d\d|\d \d{4}\\*"(?<=[A-S][a-z]{2} [ \d]\d \d{4}\\*")/g;
/** The files that NVRTC makes up. */
export const BUILT_IN = /^__nv_(nvrtc_builtin_header\.h|name_map)$/;
const BYTES_IN_A_TURN = 2 ** 21;

/** Without these, code can spell neither a header nor the clock. Splices, trigraphs and pasting could hide one. */
const MAY_READ = /include|__DATE__|__TIME|\\\n|\?\?|##|%:/;

/** Whether the compiler may read more than `texts`, which are the source and all that goes with it. */
export function mayRead(texts: readonly string[]): boolean {
  return texts.some((text) => MAY_READ.test(text));
}

/** For the expressions of `instantiate`, which the listing leaves out. `texts` are those and all that has macros. */
export function maySpellClock(texts: readonly string[]): boolean {
  const whole = texts.map(spliced);
  return ["__DATE__", "__TIME__", "__TIMESTAMP__"].some(
    (name) => whole.some((text) => text.includes(name)) || mayPaste(name, whole),
  );
}

export function listingFlag(path: string): string {
  return `-Xcudafe=--list=${path}`;
}

/**
 * The toolkit's files that a run read, and the folders where a new file could take the place of one.
 * `undefined` if it read the clock, or any other file.
 */
export function* pathsInListing(path: string, unit: Unit): Work<Set<string> | undefined> {
  let listing: Buffer;
  try {
    listing = yield* readFile(path);
  } catch {
    return undefined;
  }
  if (listing.toString("latin1", 0, 2) !== "L ") return undefined;
  const names = new Set<string>();
  for (let start = 0; start < listing.length; yield* ownTurn()) {
    const end = listing.indexOf("\n", start + BYTES_IN_A_TURN) + 1 || listing.length;
    const part = listing.toString("latin1", start, end);
    for (const { index } of part.matchAll(CLOCK)) {
      if (part[part.lastIndexOf("\n", index) + 1] === "X") return undefined;
    }
    for (const [, name] of part.matchAll(ENTERED)) names.add(fromByteText(name));
    start = end;
  }
  return inToolkit(
    [...names].filter((name) => !unit.headers.has(name) && !BUILT_IN.test(name)),
    unit.toolkit,
  );
}

function inToolkit(files: readonly string[], roots: readonly string[]): Set<string> | undefined {
  const { dirname, join, normalize, sep } = builtin("node:path");
  const prefixes = roots.map((root) => join(root, sep));
  const paths = new Set<string>();
  for (const file of files.map(normalize)) {
    const homes = prefixes.filter((prefix) => file.startsWith(prefix));
    if (homes.length === 0) return undefined;
    paths.add(file);
    for (const home of homes) {
      for (const root of roots) paths.add(root).add(join(root, dirname(file.slice(home.length))));
    }
  }
  return paths;
}
