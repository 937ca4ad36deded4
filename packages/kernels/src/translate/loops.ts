import { bare } from "../values/scalars.ts";
import { grown, isRanged, isSameType, join, type ScalarType } from "../values/types.ts";
import type { Form, Scalar } from "../values/value.ts";
import { assuming, UNSET } from "./facts.ts";
import { type Frame, Label, type Target } from "./frame.ts";
import { Hoister } from "./hoisting.ts";
import { type Copied, type Line, STOP } from "./lines.ts";
import type { Memo } from "./memo.ts";
import { locationOf, type OpenLoop, type Pass } from "./pass.ts";
import { admit } from "./variables.ts";

export interface LoopParts {
  readonly names: readonly string[];
  test(): Scalar;
  body(): void;
  update?(): void;
  readonly testsLast?: boolean;
}

/** One attempt at a loop, which is right if it teaches nothing. */
function attempt(
  frame: Frame,
  parts: LoopParts,
  loop: OpenLoop,
): { line: Copied; end: Label; checks: OpenLoop["checks"] } {
  const { pass } = frame;
  const [older, collectives, firstAssignment] = [pass.names.size, pass.collectives, pass.assignments.length];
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
  const hoister = new Hoister(pass, loop, older);
  const assignments = pass.assignments.slice(firstAssignment);
  const counter = pass.assignments
    .slice(firstUpdate)
    .filter(({ memo }) => !parts.testsLast && assignments.filter((other) => other.memo === memo).length === 1)
    .map(({ memo, value }) => {
      const first: Form | undefined = start?.memo === memo ? start.value.form : undefined;
      return hoister.counter(condition?.order, memo.name, value, first);
    })
    .find((found) => found !== undefined);
  const isAlone = pass.collectives === collectives;
  // A skipped read gives 0, with which such a loop might never end.
  const stop: Line[] = counter === undefined && isAlone ? [{ text: `${STOP} ${pass.exit}` }] : [];
  const line = {
    copied: [{ text: head, body: [...body, ...stop], location: locationOf(pass.site) }],
    tests: [],
    checks: [],
  };
  // The threads of a block must all meet one copy of a barrier.
  const checks =
    counter !== undefined && isAlone ? hoister.hoist({ ...inBody, height: loop.height }, counter, line) : [];
  return { line, end: target.end, checks };
}

/** Notes the ranges of what the loop assigns, as they are at its head. The result learns from the facts at the end of a turn. */
function enter(pass: Pass, { assigned, carried }: Memo, late: Map<string, ScalarType>): () => void {
  pass.step(assigned.size);
  const heads = Array.from(assigned).flatMap((memo) => {
    const [name, type, later] = [memo.name, memo.type as ScalarType, carried.get(memo)];
    // One that the loop declares may still have its name from an earlier pass, which is now another's.
    if (pass.mutableNames.get(name) !== memo) return [];
    if (!late.has(name)) late.set(name, type);
    if (pass.facts?.get(name) === UNSET || !isRanged(type)) return [];
    const known = pass.rangeOf(name) ?? (late.get(name) as ScalarType);
    const head = later === undefined ? known : join(known, later);
    pass.facts?.set(name, head);
    return [{ memo, name, head }];
  });
  return () => {
    for (const { memo, name, head } of pass.facts ? heads : []) {
      const now = pass.rangeOf(name) ?? (memo.type as ScalarType);
      if (isSameType(head, join(head, now))) continue;
      const next = carried.has(memo) ? grown(head, now) : now;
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
    const loop: OpenLoop = { memo, checks: [], inner: [], height: 0 };
    pass.facts = assuming(entry);
    const learn = enter(pass, memo, late);
    pass.loops.push(loop);
    const { line, end, checks } = attempt(frame, parts, loop);
    pass.loops.pop();
    learn();
    if (pass.progress.lessons !== lessons) {
      pass.size = size;
      continue;
    }
    const outer = pass.loops.at(-1);
    if (outer !== undefined) {
      if (checks.length > 0) outer.inner.push({ line, checks });
      outer.height = Math.max(outer.height, loop.height + Math.sign(checks.length));
    }
    pass.lines.push(line);
    pass.facts = undefined;
    end.place();
    return;
  }
}
