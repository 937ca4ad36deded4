import { CompileError } from "../checks/errors.ts";
import { builtin } from "../platform/builtin.ts";
import { readFile } from "../platform/files.ts";
import type { Work } from "../platform/work.ts";
import { listingFlag, pathsInListing } from "./listing.ts";
import { type NvrtcRequest, runNvrtc } from "./nvrtc.ts";
import { ScratchFile } from "./scratch.ts";
import type { ByteText } from "./text.ts";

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
    return { text: isWritten ? (yield* readFile(output.path)).toString("latin1") : "", log };
  } finally {
    output.remove();
  }
}
