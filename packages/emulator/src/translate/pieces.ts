// Cuts a routine into functions that are small enough for V8 to optimise. Each can be entered wherever a thread
// may have left off. Registers are variables; those that an entry needs are also kept in the thread's frame,
// which is written whenever they are, so that leaving a piece saves nothing.
import { windows } from "../machine/memory-access.ts";
import type { Executable, Piece } from "../machine/thread.ts";
import { contains, findLoops, loopEntered, nest, type Span } from "./control-flow.ts";
import { type Js, js, lines } from "./js.ts";
import type { Register } from "./registers.ts";
import { fallsThrough, type Step } from "./step.ts";

/** In characters of source. V8 gives up on a function of 60 KB of bytecode, and is slow well before that. */
const PIECE_SIZE = 10_000;
/** What a step's label and jump add. This also bounds how deeply blocks nest. */
const STEP_SIZE = 25;

/** What stays the same while a piece runs: the shared memory, its size and its records, and the parameters. */
const BLOCK_VARIABLES: Readonly<Record<string, Js>> = {
  S: js`S=windows.shared`,
  N: js`N=windows.sharedBytes`,
  W: js`W=t.watch.shadow`,
  P: js`P=windows.param`,
};

/**
 * `constants` has the values of the names `k0`, `k1` and so on. A straight kernel of one piece goes on from thread to
 * thread by itself, since a call for each would take as long as a short kernel does.
 */
export function assemble(
  steps: readonly Step[],
  constants: readonly unknown[],
  isStraightKernel: boolean,
): Pick<Executable, "pieces" | "ints" | "floats" | "doubts"> {
  const spans = cut(steps);
  const loopsOverThreads = isStraightKernel && spans.length === 1;
  const ids = numberEntries(steps, spans);
  const live = spans.map((span) => (ids.size === 1 ? () => [] : liveness(steps, span)));
  const places = new Map<Js, Js>();
  const counts = { ints: 0, floats: 0, doubts: 0 };
  const entriesOf = spans.map((span, index) => {
    const entries = new Map<number, { id: number; loads: Js }>();
    for (let at = span.start; at < span.end; at++) {
      const id = ids.get(at);
      if (id === undefined) continue;
      const loads = live[index](at).flatMap(({ words, holdsFloat, holdsDoubt }) =>
        words.map((word) => {
          if (!places.has(word)) {
            if (holdsDoubt) places.set(word, js`f.doubts[${counts.doubts++}]`);
            else places.set(word, holdsFloat ? js`F[${counts.floats++}]` : js`I[${counts.ints++}]`);
          }
          return js`${word}=${places.get(word) as Js};`;
        }),
      );
      entries.set(at, { id, loads: lines(loads) });
    }
    return entries;
  });
  const pieces = new Array<Piece>(ids.size + 1).fill(() => undefined);
  for (const [index, span] of spans.entries()) {
    const entries = entriesOf[index];
    const install = (piece: Piece) => {
      for (const { id } of entries.values()) pieces[id] = piece;
      return piece;
    };
    install((...values) => {
      const { labels, codeOf } = wire(steps, span, ids, places, loopsOverThreads);
      const last = fallsThrough(steps[span.end - 1]) ? js`f.entry=${ids.get(span.end) as number};` : js``;
      const body = js`${nest(span, { labels, entries, codeOf })}${last}`;
      const end = steps[span.end - 1].exit;
      return install(
        compile(loopsOverThreads && end?.kind === "stop" ? eachThread(body, end.result) : body, constants),
      )(...values);
    });
  }
  return {
    pieces,
    ints: Array.from({ length: counts.ints }, () => 0),
    floats: Array.from({ length: counts.floats }, () => Number.NaN),
    doubts: counts.doubts,
  };
}

/** Each piece ends where the fewest loops are broken, and as late as it can. */
function cut(steps: readonly Step[]): Span[] {
  const change = new Int32Array(steps.length + 1);
  for (let at = 0; at < steps.length; at++) {
    const { exit } = steps[at];
    if (exit?.kind !== "jump" || exit.target > at) continue;
    change[exit.target + 1]++;
    change[at + 1]--;
  }
  const spans: Span[] = [];
  for (let start = 0; start < steps.length; ) {
    let end = start;
    for (
      let at = start + 1, least = steps.length, depth = 0, size = 0;
      at <= steps.length && size < PIECE_SIZE;
      at++
    ) {
      size += steps[at - 1].code.length + STEP_SIZE;
      depth += change[at];
      if (depth > least) continue;
      end = at;
      least = depth;
    }
    spans.push(findLoops(steps, start, end));
    start = end;
  }
  return spans;
}

/** Whether a jump can keep its variables: it stays in its piece, and enters no loop from the side. */
function isDirect(span: Span, from: number, to: number): boolean {
  return contains(span, to) && !loopEntered(span, from, to);
}

/** The number of each step where a thread may start or go on. The first is 1. */
function numberEntries(steps: readonly Step[], spans: readonly Span[]): Map<number, number> {
  const entries = new Set<number>();
  for (const span of spans) {
    entries.add(span.start);
    for (let at = span.start; at < span.end; at++) {
      const { exit } = steps[at];
      if (exit?.kind === "pause") entries.add(at + 1);
      else if (exit?.kind === "jump" && (exit.target <= at || !isDirect(span, at, exit.target)))
        entries.add(exit.target);
    }
  }
  return new Map([...entries].sort((a, b) => a - b).map((step, index) => [step, index + 1]));
}

/** Gives the registers that may be read, from a step on, before they are written or the thread leaves. */
function liveness(steps: readonly Step[], span: Span): (step: number) => Register[] {
  const bits = new Map<Register, bigint>();
  const maskOf = (registers: readonly Register[]) =>
    registers.reduce((mask, register) => {
      if (!bits.has(register)) bits.set(register, 1n << BigInt(bits.size));
      return mask | (bits.get(register) as bigint);
    }, 0n);
  const own = steps.slice(span.start, span.end);
  const read = own.map(({ reads }) => maskOf(reads));
  const kept = own.map(({ writes, guard }) => ~(guard ? 0n : maskOf(writes)));
  const live = [...read, 0n];
  for (let changed = true; changed; changed &&= span.loops.length > 0) {
    changed = false;
    for (let at = own.length - 1; at >= 0; at--) {
      const { exit } = own[at];
      let later = fallsThrough(own[at]) ? live[at + 1] : 0n;
      if (exit?.kind === "jump" && isDirect(span, span.start + at, exit.target))
        later |= live[exit.target - span.start];
      const now = read[at] | (later & kept[at]);
      changed ||= now !== live[at];
      live[at] = now;
    }
  }
  return (step) => [...bits].flatMap(([register, bit]) => (live[step - span.start] & bit ? register : []));
}

/** Adds to each step its stores to the frame and its exit. */
function wire(
  steps: readonly Step[],
  span: Span,
  ids: ReadonlyMap<number, number>,
  places: ReadonlyMap<Js, Js>,
  loopsOverThreads: boolean,
): { labels: Set<number>; codeOf: (step: number) => Js } {
  const labels = new Set<number>();
  const leave = (to: number, result = js``) => js`f.entry=${ids.get(to) as number};return ${result};`;
  const jump = (from: number, to: number): Js => {
    const spend = js`t.fuel-=${from - to + 1}`;
    if (!contains(span, to)) return to <= from ? js`${spend};${leave(to)}` : leave(to);
    if (to <= from) return js`if((${spend})<0){${leave(to)}}continue L${to};`;
    const loop = loopEntered(span, from, to);
    if (loop) return js`pc=${ids.get(to) as number};break B${loop.start};`;
    labels.add(to);
    return js`break B${to};`;
  };
  const codes = steps.slice(span.start, span.end).map(({ code, writes, guard, exit }, index) => {
    const at = span.start + index;
    let stores = js``;
    for (const { words } of writes)
      for (const word of words)
        if (places.has(word)) stores = js`${stores}${places.get(word) as Js}=${word};`;
    const body = guard ? js`if(${guard}){${code}${stores}}` : js`${code}${stores}`;
    if (!exit) return body;
    if (exit.kind === "pause") return js`${body}${leave(at + 1, exit.result)}`;
    if (exit.kind !== "jump")
      return loopsOverThreads ? js`${body}break THREAD;` : js`${body}return ${exit.result};`;
    const go = jump(at, exit.target);
    return exit.condition ? js`${body}if(${exit.condition}){${go}}` : js`${body}${go}`;
  });
  return { labels, codeOf: (step) => codes[step - span.start] };
}

function eachThread(body: Js, end: Js): Js {
  const next = js`if(++at===until)return ${end};t=threads[block.running=at];`;
  return js`for(var block=t.block,{threads,until,running:at}=block;;){THREAD:{${body}}${next}}`;
}

/** Makes each source unique. V8 treats a function's constants as constant only if it has made just one of it. */
let compiled = 0;

function compile(body: Js, constants: readonly unknown[]): Piece {
  const names = [...new Set(body.match(/\b(?:[hkr]\d+|[SNWP]\b)/g))] as Js[];
  const namesLike = (first: string) => names.filter((name) => name[0] === first);
  const used = namesLike("k");
  const variables = [
    js`I=f.ints,F=f.floats,pc=f.entry,lo,x,y,o,v`,
    ...namesLike("h"),
    ...names.flatMap((name) => BLOCK_VARIABLES[name] ?? []),
  ];
  // A variable that started as undefined would be boxed wherever paths meet.
  const registers = namesLike("r").map((name) => js`${name}=0`);
  const source = js`"use strict"; // ${compiled++}
    return (function(t,f){var ${[...variables, ...registers]};${body}});`;
  return new Function("windows", ...used, source)(
    windows,
    ...used.map((name) => constants[Number(name.slice(1))]),
  );
}
