import { CompileError } from "../checks/errors.ts";
import { builtin } from "../platform/builtin.ts";
import { readFile } from "../platform/files.ts";
import type { Work } from "../platform/work.ts";
import type { Unit } from "./includes.ts";
import { listingFlag, pathsInListing } from "./listing.ts";
import { type NvrtcRequest, runNvrtc } from "./nvrtc.ts";
import { ScratchFile } from "./scratch.ts";
import { type ByteText, toByteText } from "./text.ts";

/** Runs the preprocessor alone. The text is empty where nothing can be written. */
export function* preprocess(request: NvrtcRequest): Work<{ text: ByteText; log: string }> {
  const { unit, reads } = request;
  const output = ScratchFile.create();
  if (output === undefined) return { text: "", log: "" };
  const listing = `${output.path}.list`;
  const flags = [
    ...request.flags,
    "-Xcudafe=--preprocess",
    `-Xcudafe=--output=${output.path}`,
    ...(reads ? [listingFlag(listing)] : []),
  ];
  try {
    let log = "";
    try {
      yield* runNvrtc({ ...request, flags, expressions: [], reads: undefined });
    } catch (error) {
      // A run that makes no code counts as failed.
      if (!(error instanceof CompileError)) throw error;
      ({ log } = error);
    }
    reads?.add(yield* pathsInListing(listing, unit));
    const isWritten = builtin("node:fs").existsSync(output.path);
    return {
      text: isWritten ? withTrueNames((yield* readFile(output.path)).toString("latin1"), unit) : "",
      log,
    };
  } finally {
    output.remove();
  }
}

/** In its line marks, the preprocessor writes a byte that is not ASCII in octal, and forgets the backslash. */
function withTrueNames(text: ByteText, { name, files, folders, toolkit }: Unit): ByteText {
  const spellings = [name, ...files, ...folders, ...toolkit]
    .map((path) => toByteText(path).replaceAll("\\", "\\\\"))
    .map((right) => [
      right.replace(/[^ -~]/g, (byte) => byte.charCodeAt(0).toString(8).padStart(3, "0")),
      right,
    ])
    .filter(([wrong, right]) => wrong !== right)
    .sort(([a], [b]) => b.length - a.length);
  if (spellings.length === 0) return text;
  return text.replace(/(?<=^#line \d+ ").*/gm, (rest) => {
    const [wrong, right] = spellings.find(([each]) => rest.startsWith(each)) ?? ["", ""];
    return right + rest.slice(wrong.length);
  });
}
