// The user's headers are read here and handed to NVRTC from memory. So what the cache hashes is what is
// compiled, even if a file changes meanwhile, and NVRTC never meets a byte-order mark. Where it reads
// one that was missed here, its listing shows that, and the result is not cached.

import { builtin } from "../platform/builtin.ts";
import { onFiles, readFile } from "../platform/files.ts";
import type { Work } from "../platform/work.ts";
import { withoutComments } from "../signature/source-scan.ts";
import { mayPaste, spliced } from "./macros.ts";
import { driverHeader, standardHeader } from "./standard-headers.ts";
import {
  type ByteText,
  fromByteText,
  refuseSwallowedLine,
  sourceText,
  toByteText,
  withUniversalNames,
} from "./text.ts";
import { findInToolkit, separateFolderOf } from "./toolkit-headers.ts";

/** A source and all of the user's headers that it may include. */
export interface Unit {
  readonly name: string;
  readonly text: ByteText;
  /** By the names that the rewritten `#include` lines use. */
  readonly headers: ReadonlyMap<string, ByteText>;
  /** The source and the headers that are the user's own, without comments. */
  readonly codes: readonly ByteText[];
  /** The names of those headers. */
  readonly files: readonly string[];
  /** The names to include before the source. */
  readonly preInclude: readonly string[];
  /** Whether a header is named in a way that only the compiler can follow, such as by a macro. */
  readonly hasComputedInclude: boolean;
  /** Where the compiler should look for those. */
  readonly folders: readonly string[];
  /** The folders of NVIDIA's headers, which are too many to read here. */
  readonly toolkit: readonly string[];
}

export interface IncludeOptions {
  readonly headers: ReadonlyMap<string, ByteText>;
  readonly includePaths: readonly string[];
  readonly preInclude: readonly string[];
  readonly onPath: ((path: string) => void) | undefined;
  /** They define macros. */
  readonly flags: readonly string[];
  readonly instantiate: readonly string[];
  readonly toolkit: readonly string[];
}

/** It also steps over strings, and over macros with parameters, since a name in one of those may be a parameter. */
const FOLLOWED =
  /(^[ \t]*#[ \t]*include[ \t]*|\b__has_include[ \t]*\([ \t]*)("[^"\n]+"|<[^>\n]+>)|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|^[ \t]*#[ \t]*define[ \t]+\w+\([^\\\n]*(?:\\.[^\\\n]*)*/gms;
/** Every spelling, once lines are spliced. The toolkit has a macro of its own for `__has_include`. */
const MENTIONED =
  /(?:#|%:|\?\?=)\s*include(?:_next)?\b|\b(?:__has_include(?:_next)?|_\w+_HAS_INCLUDE)\b(?<!\b(?:defined|ifn?def|define(?=[ \t]+__has))[ \t(]+\w+)/g;

/** The answer to a `__has_include` whose header was not found, with its name. */
export const LACKED = /\(0\/\*lacks ([^*]*) \*\//g;

/** `path` is the source's file, if it has one. */
export function* gatherUnit(
  name: string,
  text: ByteText,
  path: string | undefined,
  options: IncludeOptions,
): Work<Unit> {
  const gatherer = new Gatherer(options);
  const rewritten = yield* gatherer.rewrite(name, text, { path });
  const preInclude: string[] = [];
  for (const header of options.preInclude) {
    // The compiler would look in the working directory for these.
    preInclude.push((yield* gatherer.resolve(header, { path }, ["."])) ?? header);
  }
  // A macro may name any of these.
  for (const header of options.headers.keys()) yield* gatherer.resolve(header, {});
  const { headers, codes, files, toolkit } = gatherer;
  const given = [...options.flags, ...options.instantiate];
  const texts = [...codes.map(spliced), ...given];
  const hasComputedInclude =
    gatherer.hasComputedInclude ||
    given.some((each) => each.search(MENTIONED) >= 0) ||
    ["__has_include", "__has_include_next"].some((word) => mayPaste(word, texts));
  const folders = [...(path ? [builtin("node:path").dirname(path)] : []), ...options.includePaths];
  return { name, text: rewritten, headers, codes, files, preInclude, hasComputedInclude, folders, toolkit };
}

/** Where a name in quotes is looked for first: beside a file, or beside a header in memory. */
interface Origin {
  readonly path?: string | undefined;
  readonly header?: string;
}

class Gatherer {
  readonly headers = new Map<string, ByteText>();
  readonly codes: ByteText[] = [];
  readonly files: string[] = [];
  readonly toolkit: string[];
  hasComputedInclude = false;
  readonly #options: IncludeOptions;

  constructor(options: IncludeOptions) {
    this.#options = options;
    this.toolkit = [...options.toolkit];
  }

  /** The text with each of the user's headers named in full, since two folders may use one name. */
  *rewrite(file: string, given: ByteText, origin: Origin): Work<ByteText> {
    const givenCode = withoutComments(given);
    refuseSwallowedLine(file, given, givenCode);
    const text = withUniversalNames(given, givenCode);
    const code = text === given ? givenCode : withoutComments(text);
    this.codes.push(code);
    let rewritten = "";
    let end = 0;
    let unfollowed = spliced(code).match(MENTIONED)?.length ?? 0;
    for (const { 0: whole, 1: lead, 2: quoted, index } of code.matchAll(FOLLOWED)) {
      if (lead === undefined) continue;
      const wanted = fromByteText(quoted.slice(1, -1));
      const name = yield* this.resolve(wanted, quoted[0] === '"' ? origin : {});
      rewritten += text.slice(end, index);
      // The answer goes into the text, and so into the cache's key.
      if (lead[0] === "_")
        rewritten +=
          name === undefined && findInToolkit(this.toolkit, wanted) === undefined
            ? `(0/*lacks ${quoted.slice(1, -1).replaceAll("*", "")} */`
            : "(1";
      // In quotes, the compiler would look in the working directory.
      else
        rewritten +=
          text.slice(index, index + lead.length) +
          (name ? `"${toByteText(name)}"` : `<${quoted.slice(1, -1)}>`);
      end = index + whole.length;
      unfollowed--;
    }
    this.hasComputedInclude ||= unfollowed !== 0;
    return rewritten + text.slice(end);
  }

  /** The name in `headers` of what `wanted` refers to. `undefined` leaves it to the toolkit's folders. */
  *resolve(wanted: string, origin: Origin, lastFolders: readonly string[] = []): Work<string | undefined> {
    const { dirname, isAbsolute, posix, resolve } = builtin("node:path");
    const beside = origin.header === undefined ? [] : [posix.join(posix.dirname(origin.header), wanted)];
    for (const header of [...beside, wanted, posix.normalize(wanted)]) {
      const text = this.#options.headers.get(header);
      if (text !== undefined) return yield* this.#add(includableName(header), text, { header });
    }
    const folders = [
      ...(origin.path ? [dirname(origin.path)] : []),
      ...this.#options.includePaths,
      ...lastFolders,
    ];
    for (const folder of isAbsolute(wanted) ? [""] : folders) {
      const name = yield* this.#addFile(resolve(folder, wanted.replaceAll("\\", "/")));
      if (name !== undefined) return name;
    }
    const separate = separateFolderOf(wanted);
    if (separate && !this.toolkit.includes(separate)) this.toolkit.push(separate);
    return yield* this.#addStandIn(wanted);
  }

  *#addStandIn(wanted: string): Work<string | undefined> {
    const real = wanted === "cuda.h" ? findInToolkit(this.toolkit, wanted) : undefined;
    const standIn = real ? driverHeader((yield* readFile(real)).toString("latin1")) : standardHeader(wanted);
    for (const [name, text] of standIn ?? []) this.headers.set(name, text);
    return standIn?.[0][0];
  }

  *#addFile(path: string): Work<string | undefined> {
    this.#options.onPath?.(path);
    try {
      // `#pragma once` goes by the name, so a file has one however it is reached.
      const name = includableName((yield* onFiles("realpath", path)) as string);
      return this.headers.has(name)
        ? name
        : yield* this.#add(name, sourceText(path, yield* readFile(path)), { path });
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "EISDIR"].includes((error as NodeJS.ErrnoException).code ?? ""))
        return undefined;
      throw error;
    }
  }

  *#add(name: string, text: ByteText, origin: Origin): Work<string> {
    if (!this.headers.has(name)) {
      this.headers.set(name, "");
      this.files.push(name);
      this.headers.set(name, yield* this.rewrite(name, text, origin));
    }
    return name;
  }
}

/** A path as it can stand between the quotes of an `#include`. On Windows NVRTC matches only ASCII names. */
export function includableName(path: string): string {
  if (process.platform !== "win32") return path.replace(/["\\\n\r]/g, encodeURIComponent);
  return path.replaceAll("\\", "/").replace(/"|[^ -~]+/g, encodeURIComponent);
}
