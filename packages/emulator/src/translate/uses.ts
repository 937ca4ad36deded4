// What becomes of the values that a routine loads.
import type { Register } from "./registers.ts";
import type { Surveyed } from "./step.ts";

/** How a load is checked. */
export type Checking =
  /** At once. */
  | "now"
  /** For races at once. That it found nothing written is reported only if its value is used. */
  | "unwritten if used"
  /** Only if its value is used, since the source may not have asked for it. */
  | "if used";

/** What is sure to happen to a value before the next branch, in order of weight. */
const Fate = { UNKNOWN: 0, GATHERED_BY_A_LOOP: 1, USED: 2 } as const;

/** Whether an instruction only computes registers from registers. Any other uses all that it reads. */
export function isPure({ steps, touches }: Surveyed): boolean {
  return steps.length === 1 && !steps[0].exit && steps[0].writes.length > 0 && touches.length === 0;
}

/** The operands of an instruction that another operand, or another lane, can leave unused. */
export function gatesOf(op: Surveyed): readonly number[] {
  const { name, instruction } = op;
  if (name === "shfl") return [1];
  if (name === "selp") return [1, 2];
  const isLogic = name === "and" || instruction.opcode === "or.pred";
  return isLogic && [1, 2].every((at) => op.registerAt(at)?.holdsFloat === false) ? [1, 2] : [];
}

export class Uses {
  readonly #writers = new Map<Register, Surveyed[]>();
  readonly #readers = new Map<Register, Surveyed[]>();
  readonly #checking = new Map<number, Checking>();

  constructor(ops: readonly Surveyed[]) {
    const add = (lists: Map<Register, Surveyed[]>, register: Register, op: Surveyed) => {
      const list = lists.get(register);
      if (!list) lists.set(register, [op]);
      else if (list[list.length - 1] !== op) list.push(op);
    };
    for (const op of ops) {
      for (const { reads, writes } of op.steps) {
        for (const register of reads) add(this.#readers, register, op);
        for (const register of writes) add(this.#writers, register, op);
      }
    }
    this.#judgeLoads(ops);
  }

  readersOf(register: Register): readonly Surveyed[] {
    return this.#readers.get(register) ?? [];
  }

  writersOf(register: Register): readonly Surveyed[] {
    return this.#writers.get(register) ?? [];
  }

  checkingOf(index: number): Checking {
    return this.#checking.get(index) ?? "now";
  }

  /** The registers that may hold a value whose read has yet to be judged. */
  doubted(ops: readonly Surveyed[]): Set<Register> {
    const found = new Set(
      [...this.#checking.keys()].flatMap((index) => ops[index].steps.flatMap(({ writes }) => writes)),
    );
    for (const register of found) {
      for (const op of this.readersOf(register))
        if (isPure(op) || op.name === "shfl")
          for (const { writes } of op.steps) for (const each of writes) found.add(each);
    }
    return found;
  }

  /** Whether a value is stored as it is, and nothing else is done with it. */
  isOnlyCopied(loaded: Register): boolean {
    const copies = new Set([loaded]);
    for (const register of copies) {
      for (const { name, steps } of this.readersOf(register)) {
        if (!/^(st|mov|selp|shfl)$/.test(name)) return false;
        for (const { writes } of steps) for (const each of writes) copies.add(each);
      }
    }
    return true;
  }

  #judgeLoads(ops: readonly Surveyed[]): void {
    const fates = new Map<Register, number>();
    for (const op of ops.toReversed()) {
      if (op.name === "bra" || op.name === "brx" || op.name === "ret" || op.name === "exit") fates.clear();
      if (op.name === "ld") this.#judge(op, fates);
      const fate = this.#takeFate(op, fates);
      if (fate === Fate.UNKNOWN || (op.instruction.guard && op.name !== "bra")) continue;
      const gated = gatesOf(op).map((at) => op.registerAt(at));
      for (const each of op.steps[0]?.reads ?? [])
        if (!gated.includes(each) && fate > (fates.get(each) ?? Fate.UNKNOWN)) fates.set(each, fate);
    }
  }

  /** What is sure to happen to what an instruction reads. Earlier values of what it writes are gone. */
  #takeFate(op: Surveyed, fates: Map<Register, number>): number {
    let fate: number = isPure(op) ? Fate.UNKNOWN : Fate.USED;
    for (const register of op.steps.at(-1)?.writes ?? []) {
      const comesRound = (this.#readers.get(register)?.[0].index ?? Number.POSITIVE_INFINITY) <= op.index;
      fate = Math.max(
        fate,
        fates.get(register) ?? Fate.UNKNOWN,
        comesRound ? Fate.GATHERED_BY_A_LOOP : Fate.UNKNOWN,
      );
      fates.delete(register);
    }
    return fate;
  }

  #judge(op: Surveyed, fates: ReadonlyMap<Register, number>): void {
    const [touch] = op.touches;
    if (!touch?.isWatched) return;
    const targets = op.steps.flatMap(({ writes }) => writes).filter((each) => this.#readers.has(each));
    const fate = Math.min(...targets.map((each) => fates.get(each) ?? Fate.UNKNOWN));
    if (fate >= Fate.USED) return;
    if (fate === Fate.UNKNOWN && !touch.isStrong && this.#cannotFault(touch.base))
      this.#checking.set(op.index, "if used");
    else if (touch.space !== "global") this.#checking.set(op.index, "unwritten if used");
  }

  /** The compiler runs a load early only from a variable, or from a reference that the function was given. */
  #cannotFault(base: Register | undefined, depth = 4): boolean {
    if (!base) return true;
    const isAddress = ({ name, steps, touches }: Surveyed) =>
      touches[0]?.isArgument ||
      (/^(mov|cvta|selp)$/.test(name) &&
        steps[0].reads.every((each) => each.bits === 1 || this.#cannotFault(each, depth - 1)));
    return depth > 0 && this.writersOf(base).every(isAddress);
  }
}
