// Finds the user's line on the stack.
import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";

const MOST_FRAMES = 48;
/** Code that is made at run time has ever new places. */
const MOST_PLACES = 1 << 14;

/** In a checkout or a linked install, the project's packages are not under node_modules. */
const packages = /^(.*[\\/])profiler[\\/]dist[\\/][^\\/]+$/.exec(import.meta.filename)?.[1];

/** For each script and position, its line, or "" if it is not the user's. A library's script has `null`. */
const places = new Map<string, Map<number, string> | null>();
let placeCount = 0;

function isLibrary(path: string): boolean {
  if (/^(node|ext):/.test(path) || /[\\/]node_modules[\\/]/.test(path)) return true;
  return (
    packages !== undefined &&
    path.startsWith(packages) &&
    /^[^\\/]+[\\/]dist[\\/]/.test(path.slice(packages.length))
  );
}

function pathOf(place: string): string {
  return place.startsWith("file://") ? fileURLToPath(place) : place;
}

function lineOf(frame: string): string {
  const found = /^\s*at (?:async )?(?:.*? \((.+):(\d+):\d+\)|(.+):(\d+):\d+)$/.exec(frame);
  if (found === null) return "";
  const path = pathOf(found[1] ?? found[3]);
  if (isLibrary(path) || path.startsWith("eval at ")) return "";
  const near = isAbsolute(path) ? relative(".", path) : path;
  return `${near.startsWith("..") ? path : near}:${found[2] ?? found[4]}`;
}

function capture(below: (...args: never[]) => unknown, prepare: typeof Error.prepareStackTrace): unknown {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: unknown } = {};
  Error.prepareStackTrace = prepare;
  Error.stackTraceLimit = MOST_FRAMES;
  try {
    Error.captureStackTrace(holder, below);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

const asSites = (_: Error, sites: NodeJS.CallSite[]): NodeJS.CallSite[] => sites;

/** The innermost line of the user's that led here, such as "app.ts:12", or "" if there is none. */
export function callingLine(): string {
  const sites = capture(callingLine, asSites) as NodeJS.CallSite[];
  let frames: string[] | undefined;
  if (placeCount > MOST_PLACES) {
    places.clear();
    placeCount = 0;
  }
  for (let i = 0; i < sites.length; i++) {
    const script = sites[i].getFileName();
    if (!script) continue;
    if (!places.has(script)) {
      places.set(script, isLibrary(pathOf(script)) ? null : new Map());
      placeCount++;
    }
    const known = places.get(script);
    if (!known) continue;
    const position = (sites[i].getColumnNumber() ?? 0) * 2 ** 20 + (sites[i].getLineNumber() ?? 0);
    let line = known.get(position);
    if (line === undefined) {
      // Only the text of a stack has been through the source maps of tsx, vitest or Node itself.
      frames ??= String(capture(callingLine, Error.prepareStackTrace)).split("\n").slice(1);
      line = lineOf(frames[i] ?? "");
      known.set(position, line);
      placeCount++;
    }
    if (line !== "") return line;
  }
  return "";
}
