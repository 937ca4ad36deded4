import { fits, least, overlap, ringRange, SAFE } from "../values/range.ts";
import { bare } from "../values/scalars.ts";
import { grown, isRanged, isSameType, join, type ScalarType } from "../values/types.ts";
import type { Form, Scalar } from "../values/value.ts";
import { drift, driftOver, MOST_TURNS, turnsOf } from "./drifts.ts";
import { assuming, type Facts, UNSET } from "./facts.ts";
import { type Frame, Label, type Target } from "./frame.ts";
import { Hoister } from "./hoisting.ts";
import { type Copied, type Line, STOP } from "./lines.ts";
import { locationOf, type OpenLoop, type Pass } from "./pass.ts";
import { admit } from "./variables.ts";

export interface LoopParts {
  readonly names: readonly string[];
  test(): Scalar;
  body(): void;
  update?(): void;
  readonly testsLast?: boolean;
}

/** What is added to a variable may grow with it, and then its bound never settles. */
const MOST_BOUNDS = 8;

/** The lines, of which those outside inner loops end the function if a check fails. */
function exiting(lines: readonly Line[], exit: string): readonly Line[] {
  return lines.map((line): Line => {
    if ("copied" in line) return line;
    if (!("body" in line)) return { ...line, exit };
    return { ...line, body: exiting(line.body, exit), otherwise: exiting(line.otherwise ?? [], exit) };
  });
}

/** One attempt at a loop, which is right if it teaches nothing. */
function attempt(
  frame: Frame,
  parts: LoopParts,
  loop: OpenLoop,
  entry: Facts | undefined,
  late: ReadonlyMap<string, ScalarType>,
): { line: Copied; end: Label; checks: OpenLoop["checks"]; turns: bigint } {
  const { pass } = frame;
  const [older, collectives, firstAssignment] = [pass.names.size, pass.collectives, pass.assignments.length];
  const [effects, firstCheck] = [pass.effects, pass.checks.length];
  const target = {
    kind: "loop",
    names: parts.names,
    end: new Label(pass, "end"),
    next: new Label(pass, "next"),
  } satisfies Target;
  const latest = pass.assignments.at(-1);
  /** The assignment just before the loop, unless that is under a condition. */
  const start = latest?.line === pass.lines.at(-1) ? latest : undefined;
  // The test and the update also see the counter one step past its end, so only the body's checks are hoisted.
  let inBody = loop;
  let head = "while (true)";
  let condition: Scalar | undefined;
  let firstUpdate = 0;
  const testing = (): void => {
    const test = parts.test();
    condition = test;
    if (test.constant !== true) target.end.reach(assuming(pass.facts, test.implies?.[0]));
    if (pass.lines.length === 0) head = `while (${bare(test.code)})`;
    else if (test.constant !== true) pass.emit(`if (!${test.code}) break;`);
    pass.facts = test.constant === false ? undefined : assuming(pass.facts, test.implies?.[1]);
  };
  const [body] = pass.capture(() => {
    if (!parts.testsLast) testing();
    frame.targets.push(target);
    loop.checks.length = loop.inner.length = 0;
    const [lines] = pass.capture(() => pass.facts && parts.body());
    inBody = { ...loop, checks: [...loop.checks], inner: [...loop.inner] };
    frame.targets.pop();
    if (target.next.isUsed) pass.emitBlock("", lines);
    else pass.emitAll(lines);
    target.next.place();
    firstUpdate = pass.assignments.length;
    if (pass.facts) parts.update?.();
    if (pass.facts && parts.testsLast) {
      // With an empty body the test would be taken for the loop's head.
      pass.emit(";");
      testing();
    }
  });
  const hoister = new Hoister(pass, loop, older, entry);
  const assignments = pass.assignments.slice(firstAssignment);
  const steps = pass.assignments
    .slice(firstUpdate)
    .filter(
      ({ memo }) => !parts.testsLast && assignments.filter((other) => other.memo === memo).length === 1,
    );
  const turns = steps
    .filter(({ line }) => body.includes(line))
    .map((step) =>
      turnsOf(condition?.order, step, entry?.rangeOf(step.memo.name) ?? late.get(step.memo.name)),
    )
    .reduce(least, MOST_TURNS);
  const counter = steps
    .map(({ memo, value }) => {
      const first: Form | undefined = start?.memo === memo ? start.value.form : undefined;
      return hoister.counter(condition?.order, memo.name, value, first);
    })
    .find((found) => found !== undefined);
  const isAlone = pass.collectives === collectives;
  // A skipped read gives 0, with which such a loop might never end.
  const stop: Line[] = counter === undefined && isAlone ? [{ text: `${STOP} ${pass.exit}` }] : [];
  // A loop that writes nothing can be left at once, which is quicker than noting a failure and going on.
  const exitsAtOnce = stop.length > 0 && pass.effects === effects && pass.checks.length > firstCheck;
  const turn = [...(exitsAtOnce ? exiting(body, pass.exit) : body), ...stop];
  const line = {
    // The compiler then sees that no turn starts with a failure, and drops the test at its end.
    copied: [...(exitsAtOnce ? stop : []), { text: head, body: turn, location: locationOf(pass.site) }],
    tests: [],
    checks: [],
  };
  // The threads of a block must all meet one copy of a barrier.
  const checks =
    counter !== undefined && isAlone ? hoister.hoist({ ...inBody, height: loop.height }, counter, line) : [];
  return { line, end: target.end, checks, turns };
}

/** Notes the ranges of what the loop assigns, as they are at its head. The result learns from the facts at the end of a turn. */
function enter(pass: Pass, loop: OpenLoop, late: Map<string, ScalarType>): (turns: bigint) => void {
  const { assigned, carried, bounded } = loop.memo;
  pass.step(assigned.size);
  const heads = Array.from(assigned).flatMap((memo) => {
    const [name, type, later] = [memo.name, memo.type as ScalarType, carried.get(memo)];
    // One that the loop declares may still have its name from an earlier pass, which is now another's.
    if (pass.mutableNames.get(name) !== memo) return [];
    pass.change(name);
    if (!late.has(name)) late.set(name, type);
    if (pass.facts?.get(name) === UNSET || !isRanged(type)) return [];
    const first = pass.rangeOf(name) ?? (late.get(name) as ScalarType);
    const head = later === undefined ? first : join(first, later);
    pass.facts?.set(name, head);
    return [{ memo, name, first, head }];
  });
  return (turns) => {
    for (const { memo, name, first, head } of pass.facts ? heads : []) {
      const now = pass.rangeOf(name) ?? (memo.type as ScalarType);
      if (isSameType(head, join(head, now))) continue;
      let next = carried.has(memo) ? grown(head, now) : now;
      const reach = first.kind === "whole" && ringRange("+", first, driftOver(turns, loop, memo));
      if (reach && fits(reach, SAFE) && head.kind === "whole" && next.kind === "whole") {
        if (fits(reach, head) && isSameType(head, join(head, { ...next, ...overlap(next, head) }))) continue;
        const tries = bounded.get(memo) ?? 0;
        if (!fits(next, reach) && tries < MOST_BOUNDS) {
          bounded.set(memo, tries + 1);
          next = join(head, { ...next, ...overlap(reach, next) });
        }
      }
      carried.set(memo, next);
      admit(pass, memo, next);
      pass.learn();
    }
  };
}

/** Translates a loop again and again, until the types of what it assigns have stopped growing. */
export function translateLoop(frame: Frame, parts: LoopParts): void {
  const { pass } = frame;
  const [memo, entry] = [pass.here.child("loop"), pass.facts];
  // For variables that became such only inside the loop, and so have no facts at its entry.
  const late = new Map<string, ScalarType>();
  pass.loopCount++;
  for (;;) {
    const [{ lessons }, { size }] = [pass.progress, pass];
    const loop: OpenLoop = { memo, checks: [], inner: [], height: 0, drifts: new Map() };
    pass.facts = assuming(entry);
    const learn = enter(pass, loop, late);
    pass.loops.push(loop);
    const { line, end, checks, turns } = attempt(frame, parts, loop, entry, late);
    pass.loops.pop();
    learn(turns);
    if (pass.progress.lessons !== lessons) {
      pass.size = size;
      continue;
    }
    const outer = pass.loops.at(-1);
    if (outer !== undefined) {
      // The test runs once more than the body.
      for (const moved of loop.drifts.keys()) drift(outer, moved, driftOver(turns + 1n, loop, moved));
      if (checks.length > 0) outer.inner.push({ line, checks });
      outer.height = Math.max(outer.height, loop.height + Math.sign(checks.length));
    }
    pass.lines.push(line);
    pass.facts = undefined;
    end.place();
    return;
  }
}
