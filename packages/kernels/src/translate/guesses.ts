// `Math.floor` of a float may be huge, NaN or -0, so an index that is made from it needs doubles. Such statements get a
// copy that guesses at small integers. A thread that finds the guess wrong, before it has changed anything, starts the other.
import type { AnyNode } from "acorn";
import { assuming, type Facts, meet } from "./facts.ts";
import { type Frame, Label } from "./frame.ts";
import type { Pass } from "./pass.ts";

/** In steps. Copies inside copies double at each level. */
const MOST_COPIED = 4000;

/** Where a statement started. */
interface Start {
  readonly at: number;
  readonly facts: Facts | undefined;
  readonly declared: number;
  readonly line: number;
  readonly counts: Pick<Pass, "size" | "roundings" | "realIndices" | "collectives" | "allocations">;
}

/** The jump is allowed while all that the thread has done can be done again. */
function guessing(pass: Pass, general: Label): Pass["guess"] {
  const { effects, loops, assignments, names } = pass;
  const [depth, first, older] = [loops.length, assignments.length, names.size];
  const isEarly = (): boolean =>
    pass.effects === effects &&
    loops.length === depth &&
    assignments.slice(first).every(({ memo }) => (names.get(memo.name) as number) >= older);
  return { retreat: () => (isEarly() ? general.goto : undefined) };
}

/** Puts a copy that guesses before the lines since `start`, if that saves an index. */
function addCopy(frame: Frame, start: Start, key: AnyNode, translate: () => void): void {
  const { pass } = frame;
  const { facts, memo, guess, roundings, realIndices } = pass;
  const [general, end] = [new Label(pass, "general"), new Label(pass, "end")];
  frame.scope.rewind(start.declared);
  pass.facts = start.facts;
  pass.memo = memo.child(key).child("guess");
  pass.guess = guessing(pass, general);
  const [copy] = pass.capture(() => {
    translate();
    if (pass.facts) pass.emit(end.goto);
  });
  const hasFewer = pass.realIndices - realIndices < realIndices - start.counts.realIndices;
  Object.assign(pass, { facts: meet(facts, pass.facts), memo, guess, roundings, realIndices });
  if (!general.isUsed || !hasFewer) return;
  const lines = pass.lines.splice(start.line);
  pass.lines.push({ text: "", body: copy, isShortcut: true });
  general.place();
  pass.emitBlock("", lines);
  end.place();
  pass.roundings = start.counts.roundings;
  pass.realIndices = start.counts.realIndices;
}

/** Translates the statements of a block. */
export function withGuesses(
  frame: Frame,
  statements: readonly AnyNode[],
  translate: (node: AnyNode) => void,
): void {
  const { pass } = frame;
  let found: Start | undefined;
  for (const [at, each] of statements.entries()) {
    const { size, roundings, realIndices, collectives, allocations } = pass;
    const counts = { size, roundings, realIndices, collectives, allocations };
    const start = {
      at,
      facts: assuming(pass.facts),
      declared: frame.scope.size,
      line: pass.lines.length,
      counts,
    };
    translate(each);
    if (pass.roundings > roundings) found ??= start;
  }
  // A result is worked out in one place, and the block's threads share its barriers and its memory.
  if (found === undefined || frame.isUsed) return;
  const { at, counts } = found;
  if (pass.collectives > counts.collectives || pass.allocations > counts.allocations) return;
  if (pass.realIndices > counts.realIndices && pass.size - counts.size <= MOST_COPIED)
    addCopy(frame, found, statements[at], () => statements.slice(at).forEach(translate));
}
