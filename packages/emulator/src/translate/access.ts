// How generated code reaches memory, and tells the race checks of it.
import {
  AccessSite,
  locate,
  ownParameters,
  WINDOW_WORDS,
  type WindowName,
} from "../machine/memory-access.ts";
import {
  deferRead,
  doubtRead,
  doubtUnwritten,
  noteRead,
  noteUpdate,
  noteWrite,
  Tag,
} from "../machine/races/accesses.ts";
import type { Operand } from "../ptx/syntax.ts";
import { SINGLE_NAN } from "./bit-casts.ts";
import { type Js, js, lines, ZERO } from "./js.ts";
import type { Op } from "./op.ts";
import { annotated, type Register, type Value } from "./registers.ts";
import { bitsIn } from "./types.ts";

const SPACES = {
  global: "global",
  const: "global",
  shared: "shared",
  "shared::cta": "shared",
  local: "local",
  param: "param",
  "param::entry": "param",
  "param::func": "param",
} as const;

const SPACE_NAMES = Object.keys(SPACES) as (keyof typeof SPACES)[];

/** The view of each window, and its size. */
const WINDOWS = {
  shared: [js`S`, js`N`],
  local: [js`t.stack`, js`t.stackBytes`],
  param: [js`P`, js`P.byteLength`],
};

/** Constants live in global memory. No space means a generic address. */
export type Space = WindowName | "global" | undefined;

/** The accesses that threads may make at once: atomic, volatile, or past the multiprocessor's cache. */
const STRONG =
  /^(atom|red|mbarrier(?!\.in)|cp\.async\.mbarrier)\.|^(ld|st)\b.*\.(volatile|relaxed|acquire|release|c[gv]|wt)\b/;

export function takeSpace(op: Op): Space {
  const name = op.option(SPACE_NAMES);
  return name && SPACES[name];
}

/** Only a kernel's own parameters are in the parameter window; those of calls are on the stack. */
export function spaceOf(op: Op, base: Operand, named: Space): Space {
  const declaration = op.declarationOf(base);
  if (declaration?.kind !== "variable")
    return named === "param" && !op.builder.routine.isKernel ? "local" : named;
  const space = SPACES[declaration.space];
  return space === "param" && !op.builder.kernelParameters.has(declaration) ? "local" : space;
}

/** An address in brackets, as the words of its base and what is added to them. */
export function addressAt(op: Op, at: number): { base: Operand; words: Value; offset: number } {
  const operand = op.operand(at);
  if (operand.kind !== "address") throw op.error("needs an address in brackets");
  const offset = operand.base.kind === "name" ? operand.base.offset : 0;
  const base = operand.base.kind === "name" ? { ...operand.base, offset: 0 } : operand.base;
  return { base, words: op.read(base, "b64"), offset };
}

/** A new site, which has its number in the records if the code is checked. */
export function newSite(
  op: Op,
  space: Space,
  verb: AccessSite["verb"],
  bytes: number,
  offset = 0,
  unit = bytes,
): AccessSite {
  const { survey, linkage } = op.builder;
  let tag = STRONG.test(op.instruction.opcode) ? Tag.STRONG : 0;
  if (!tag && verb === "read" && survey?.precedesAtomic(op.index, space)) tag = Tag.PEEK;
  tag |= linkage.accesses.length << Tag.BITS;
  const site = new AccessSite({
    verb,
    bytes,
    unit,
    offset,
    tag,
    generic: space !== "global",
    location: op.location,
  });
  if (survey) linkage.accesses.push(site);
  return site;
}

/** Emits the check of an access. `unit` is the run of bytes that must not be wholly unwritten. */
export function access(
  op: Op,
  at: number,
  named: Space,
  verb: AccessSite["verb"],
  bytes: number,
  unit = bytes,
): Access {
  const { builder } = op;
  const { base, words, offset } = addressAt(op, at);
  const [low, upper] = words;
  const space = spaceOf(op, base, named);
  const variable = op.declarationOf(base);
  const start = variable?.kind === "variable" ? builder.kernelParameters.get(variable) : undefined;
  const isWatched = space !== "local" && space !== "param" && !op.instruction.opcode.includes(".const");
  op.touches.push({
    space,
    verb,
    base: words.from?.[0],
    parameter: start === undefined ? start : start + offset,
    isArgument: variable?.kind === "variable" && builder.slots.has(variable),
    isWatched,
    isStrong: STRONG.test(op.instruction.opcode),
  });
  const isInside = variable?.kind === "variable" && offset >= 0 && offset + bytes <= variable.size;
  const inWindow = space !== undefined && space !== "global";
  const made = newSite(op, space, verb, bytes, inWindow ? 0 : offset, unit);
  const site = builder.constant(made);
  const misaligned = bytes > 1 ? js`||o&${bytes - 1}` : js``;
  if (start !== undefined && isInside && (start + offset) % bytes === 0) {
    op.emit(js`o=${start + offset};v=${builder.constant(ownParameters)};`);
  } else if (inWindow) {
    const [view, size] = WINDOWS[space];
    const fail = op.call(locate, site, js`t`, js`o`, WINDOW_WORDS[space]);
    // One mask finds both a negative offset and a misaligned one.
    op.emit(
      js`o=${offset === 0 ? low : js`${low}+${offset}|0`};if(o&${(1 << 31) | (bytes - 1)}||o>${size}-${bytes})throw ${fail};v=${view};`,
    );
  } else {
    const misses = js`${upper}!==${site}.high||${low}<${site}.first||${low}>${site}.last${misaligned}`;
    const found = op.call(locate, site, js`t`, low, upper);
    op.emit(js`o=${low}+${site}.shift|0;if(${misses})o=${found};v=${site}.view;`);
  }
  if (made.tag & Tag.STRONG) noteFlag(op, space, verb);
  return new Access(op, made, space, isWatched);
}

/** An atomic or volatile access may be of a flag that threads wait on. */
function noteFlag(op: Op, space: Space, verb: AccessSite["verb"]): void {
  const reads = verb !== "write" && op.name !== "red";
  const isGlobal = (space ?? "global") === "global";
  if (reads && isGlobal) op.emit(js`t.block.polled=true;`);
  if (!op.builder.survey || space === "local") return;
  if (verb !== "read" && isGlobal) op.emit(js`t.watch.order.writeFlag();`);
  if (reads) op.emit(js`t.watch.order.readFlag(t.warp);`);
}

type Note = (...values: Parameters<typeof noteWrite>) => unknown;

/** An access that has been checked, so that `v` is a DataView and `o` the offset in it. */
export class Access {
  readonly site: Js;
  readonly #op: Op;
  readonly #bytes: number;
  /** The records of its memory if its races are checked, and whether there are sure to be any. */
  readonly #checked: { readonly shadow: Js; readonly isSure: boolean } | undefined;

  constructor(op: Op, site: AccessSite, space: Space, isWatched: boolean) {
    this.site = op.builder.constant(site);
    this.#op = op;
    this.#bytes = site.bytes;
    if (!op.builder.survey || !isWatched) return;
    const isSure = space === "shared";
    this.#checked = { shadow: isSure ? js`W` : js`${this.site}.shadow`, isSure };
  }

  noteRead(): void {
    this.#note(noteRead, 0, this.#bytes);
  }

  /** The compiler widens loads over elements that it does not use, and makes some that it may not use. */
  noteLoad(targets: readonly (Register | undefined)[]): void {
    const op = this.#op;
    const uses = op.builder.survey?.uses;
    if (!uses || !this.#checked) return;
    const checking = uses.checkingOf(op.index);
    const bytes = this.#bytes / targets.length;
    const isWhole = targets.every((target) => target && uses.readersOf(target).length > 0);
    if (isWhole && checking === "now") {
      this.noteRead();
      return;
    }
    // One check of a vector is quicker than one of each element, and nearly always finds nothing.
    const isVector = isWhole && targets.length > 1 && checking === "unwritten if used";
    const any = isVector && op.hold(this.#call(doubtRead, 0, this.#bytes));
    const helper = {
      now: noteRead,
      "if used": deferRead,
      "unwritten if used": any ? doubtUnwritten : doubtRead,
    }[checking];
    for (const [at, target] of targets.entries()) {
      if (!target || uses.readersOf(target).length === 0) continue;
      const call = this.#call(helper, at * bytes, bytes);
      if (checking === "now" || !target.doubt) op.emit(js`${call};`);
      else op.emit(js`${target.doubt.words}=${any ? js`${any}&&${call}` : call};`);
    }
  }

  noteUpdate(): void {
    this.#note(noteUpdate, 0, this.#bytes);
  }

  /** Stores values of one type, one after another. */
  store(type: string, values: readonly Value[]): void {
    const op = this.#op;
    const step = Math.min(4, bitsIn(type) / 8);
    const words = values.flat();
    const current = (at: number) => js`v.get${accessor(type)}(${past(step * at)},true)`;
    const olds = this.#checked ? words.map((_, at) => op.hold(current(at))) : [];
    for (const [index, value] of values.entries()) {
      const start = index * step * value.length;
      const set = (word: Js, at: number) =>
        js`v.set${accessor(type)}(${past(start + step * at)},${word},true);`;
      const number = value.from?.[0]?.holdsFloat ? value.number?.() : undefined;
      const whole = js`v.setFloat${bitsIn(type)}(${past(start)},${number ?? ZERO},true);`;
      if (!number) op.emit(lines(value.map(set)));
      else
        op.emit(
          value.length === 2 ? whole : js`if(${number}===${number})${whole}else ${set(js`${SINGLE_NAN}`, 0)}`,
        );
    }
    const changed = olds.map((old, at) => js`${old}^${current(at)}`);
    if (this.#checked)
      this.#note(noteWrite, 0, this.#bytes, js`(${changed.reduce((a, b) => js`${a}|${b}`)})!==0`);
  }

  #note(helper: Note, offset: number, bytes: number, ...rest: Js[]): void {
    if (this.#checked) this.#op.emit(js`${this.#call(helper, offset, bytes, ...rest)};`);
  }

  /** Calls a helper of the checks, or gives 0 if the memory has no records. */
  #call(helper: Note, offset: number, bytes: number, ...rest: Js[]): Js {
    const { shadow = ZERO, isSure } = this.#checked ?? {};
    const call = this.#op.call(helper, this.site, js`t`, shadow, past(offset), bytes, ...rest);
    return isSure ? call : js`(${shadow}===undefined?0:${call})`;
  }
}

/** Emits a fence, if the instruction is one or releases. */
export function noteFence(op: Op): void {
  const { opcode } = op.instruction;
  if (op.builder.survey && /^(fence(?!\.acquire)|membar)|\.(release|acq_rel)\b/.test(opcode))
    op.emit(js`t.watch.order.fence(t.warp,${/\.cta\b/.test(opcode) ? js`false` : js`true`});`);
}

function past(offset: number): Js {
  return offset === 0 ? js`o` : js`o+${offset}`;
}

function accessor(type: string): Js {
  return js`Int${Math.min(32, bitsIn(type))}`;
}

export function load(type: string, offset = 0): Value {
  const words: Js[] = [];
  for (let at = 0; 8 * at < bitsIn(type); at += 4)
    words.push(js`v.get${accessor(type)}(${past(offset + at)},true)`);
  return annotated(words, { number: () => js`v.getFloat${bitsIn(type)}(${past(offset)},true)` });
}
