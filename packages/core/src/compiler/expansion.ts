// Macros can nest code that is flat as written, so the preprocessor runs alone first where they could.

import type { Work } from "../platform/work.ts";
import { type Scanned, withoutComments } from "../signature/source-scan.ts";
import { ownTurn } from "./jobs.ts";
import { mostExpanded } from "./macros.ts";
import { firstTooDeep, tooDeep } from "./nesting.ts";
import type { NvrtcRequest } from "./nvrtc.ts";
import { preprocess } from "./preprocess.ts";
import { fromByteText, lineAt } from "./text.ts";
import { toolkitTest } from "./toolkit-headers.ts";

/** The stack has room for this many levels past the limit. */
const HARMLESS_TOKENS = 4096;
const LINE_MARK = /^#line (\d+)(?: "(.*)")?\r?\n/m;

export function* refuseDeepExpansion(request: NvrtcRequest, scanned: Scanned): Work<void> {
  const { unit } = request;
  if (!unit.hasComputedInclude && mostExpanded(scanned) <= HARMLESS_TOKENS) return;
  // The compile itself reports what is wrong with the source.
  const parts = (yield* preprocess({ ...request, reads: undefined })).text.split(LINE_MARK);
  yield* ownTurn();
  const isInToolkit = toolkitTest(unit.toolkit);
  const places: { file: string; line: number; start: number }[] = [];
  let code = "";
  let file = unit.name;
  for (let index = 1; index < parts.length; index += 3) {
    if (parts[index + 1] !== undefined) file = fromByteText(parts[index + 1]);
    // The toolkit's code is long, and not deep.
    if (isInToolkit(file)) continue;
    places.push({ file, line: Number(parts[index]), start: code.length });
    code += parts[index + 2];
  }
  const offset = firstTooDeep(withoutComments(code));
  const place = offset === undefined ? undefined : places.findLast(({ start }) => start <= offset);
  if (place) throw tooDeep(place.file, place.line + lineAt(code.slice(place.start, offset), Infinity) - 1);
}
