import type { Shape } from "../addon.ts";
import type { DriverEntry } from "./driver-entry.ts";
import { framedAddon, int32s, targetOf } from "./frame.ts";
import { startInBackground } from "./promises.ts";
import { signedSize } from "./scalars.ts";
import { type Codec, Scope } from "./scope.ts";

/**
 * One C argument: its slot, and the names that it has among the inputs and outputs. Arguments are
 * encoded in the order of their plan, and the inputs arrive in that order.
 */
export type Argument = readonly [slot: number, codec: Codec, input: string | null, output?: string];

/** How to find and call one C function. */
export interface Plan {
  /** The name that a C programmer writes. */
  readonly c: string;
  readonly shape: Shape;
  /** The names to look for, where they differ from `c`. */
  readonly symbols?: readonly string[];
  readonly perThreadSymbol?: string;
  /** For the driver: the versions at which to ask for it. */
  readonly since?: number;
  readonly perThreadSince?: number;
  /** Absent when the generated function fills the frame itself. */
  readonly arguments?: () => readonly Argument[];
  /** Whether C is done with the host memory that it is given when it returns. */
  readonly borrows?: boolean;
  /** Whether it needs a deep stack, which only one of the addon's threads has. */
  readonly recursive?: boolean;
  /** Whether it crashes unless it and its kin are always called from one thread. That has a deep stack too. */
  readonly oneThread?: boolean;
  /**
   * A status that is not the `int` result is in the last slot's target: cuFile's pair of codes, or a count
   * that is negative on failure. With "none" the function cannot fail.
   */
  readonly status?: "pair" | "count" | "none";
  /** The status of a query that makes it return `false`. */
  readonly notReady?: number;
  /** The outputs that explain a failure. Those in `onlyOnFailure` are not returned. */
  readonly explains?: readonly string[];
  readonly onlyOnFailure?: readonly string[];
  /** The function that ends C's use of callbacks and memory given here, and the slot of the handle. */
  readonly keptUntil?: readonly [string, number];
  /** The slot of the handle whose callbacks and memory this function releases. */
  readonly releases?: number;
}

/** What holds for all the calls of one library. */
export interface CallingRules {
  /** A status that is not a failure. */
  readonly inProgress?: number;
  /** The status that asks for more room. */
  readonly tooSmall?: number;
  /** Whether its calls act in the thread's CUDA context. Background calls of the others are drained on exit. */
  readonly usesContext?: boolean;
  /** Whether its own are drained too, since they compute on the host, and do more than wait for the device. */
  readonly computes?: boolean;
}

/** What a routine needs of the library that it is in. */
export interface RoutineOwner {
  readonly definition: CallingRules;
  readonly perThread: boolean;
  readonly driver: DriverEntry;
  readonly kept: Map<string, readonly (() => void)[]>;
  find(plan: Plan, perThread: boolean): bigint;
  failure(call: string, status: number, details?: Record<string, unknown>): Error;
}

const CU_FILE_CUDA_DRIVER_ERROR = 5011;
const MOST_ATTEMPTS = 12;

/** A C function that has been found. */
export class Routine {
  readonly address: bigint;
  /** Calls it with what the frame's slots hold. */
  readonly call: () => number;
  readonly #library: RoutineOwner;
  readonly #name: string;
  readonly #plan: Plan;
  readonly #arguments: readonly Argument[];
  readonly #labels: readonly string[];
  readonly #outputs: readonly Argument[];
  readonly #slots: number;
  #callWithViews: ((...views: (ArrayBufferView | number)[]) => number) | undefined;
  #backgroundAddress: bigint | undefined;

  constructor(library: RoutineOwner, name: string, plan: Plan) {
    this.address = library.find(plan, library.perThread);
    if (plan.recursive) this.#callWithViews = framedAddon().bindOnDeepStack(this.address, plan.shape);
    if (plan.oneThread) {
      const context = library.definition.usesContext ? library.driver.contextFunctions() : [];
      this.#callWithViews = framedAddon().bindOnStrand(this.address, plan.shape, ...context);
    }
    this.call = this.#callWithViews ?? framedAddon().bind(this.address, plan.shape);
    this.#library = library;
    this.#name = name;
    this.#plan = plan;
    this.#arguments = plan.arguments?.() ?? [];
    this.#labels = this.#arguments.map(([, , input, output]) => `${name}: ${input ?? output ?? "a result"}`);
    this.#outputs = this.#arguments
      .filter(([, , , output]) => output !== undefined && !plan.onlyOnFailure?.includes(output))
      .sort(([a], [b]) => a - b);
    this.#slots = Math.max(0, ...this.#arguments.map(([slot]) => slot + 1));
  }

  /** Throws for the status of a direct call, unless it is no failure. */
  check(status: number): void {
    if (this.#failed(status)) throw this.#library.failure(this.#plan.c, status);
  }

  run(inputs: readonly unknown[]): unknown {
    for (let attempt = 1, capacity: number | undefined; ; attempt++) {
      const scope = this.#encode(inputs, new Scope(this.#slots, this.#plan.borrows === true, capacity));
      try {
        const status = this.#statusOf(this.#invoke(scope), scope);
        if (scope.thrown) throw scope.thrown.error;
        capacity = attempt < MOST_ATTEMPTS ? this.#nextCapacity(status, scope) : undefined;
        if (capacity === undefined) return this.#decode(status, scope);
      } finally {
        scope.close();
      }
    }
  }

  /** The same on a background thread. The inputs are copied before this returns. */
  async start(inputs: readonly unknown[]): Promise<unknown> {
    const { definition, perThread } = this.#library;
    // That thread has a per-thread stream of its own. The legacy stream is ordered with the caller's.
    this.#backgroundAddress ??= perThread ? this.#library.find(this.#plan, false) : this.address;
    const context = definition.usesContext ? this.#library.driver.currentContext() : undefined;
    const scope = new Scope(this.#slots, this.#plan.borrows === true);
    scope.pointers = [];
    this.#encode(inputs, scope);
    const { shape, recursive, oneThread } = this.#plan;
    const request = {
      address: this.#backgroundAddress,
      shape,
      drain: !context || definition.computes === true || oneThread === true,
      deepStack: recursive === true,
      onStrand: oneThread === true,
    };
    return await startInBackground(scope, { setContext: 0n, context: 0n, ...context, ...request }, (result) =>
      this.#decode(this.#statusOf(result, scope), scope),
    );
  }

  #encode(inputs: readonly unknown[], scope: Scope): Scope {
    try {
      for (let index = 0, next = 0; index < this.#arguments.length; index++) {
        const argument = this.#arguments[index];
        const at = scope.start + 8 * argument[0];
        if (argument[2] === null) argument[1].blank?.(at, this.#labels[index], scope);
        else argument[1].write(at, inputs[next++], this.#labels[index], scope);
      }
      return scope;
    } catch (error) {
      for (const release of scope.releases) release();
      scope.close();
      throw error;
    }
  }

  #invoke({ start, attachments }: Scope): number {
    const words = int32s;
    const count = 2 * this.#slots;
    for (let word = 0; word < count; word++) words[word] = words[(start >> 2) + word];
    if (attachments.length === 0) return this.call();
    const views: (ArrayBufferView | number)[] = [];
    for (const { view, at, size } of attachments)
      views.push(view, at < start + 8 * this.#slots ? at - start : at, size);
    this.#callWithViews ??= framedAddon().bindWithViews(this.address, this.#plan.shape);
    return this.#callWithViews(...views);
  }

  #resultAt(scope: Scope): number {
    return targetOf(scope.start + 8 * (this.#slots - 1));
  }

  #statusOf(result: number, scope: Scope): number {
    const { status } = this.#plan;
    if (status === undefined || status === "none") return status === undefined ? result : 0;
    // A background call that could not take on the caller's context gives the driver's status instead.
    if (result !== 0) int32s.set([CU_FILE_CUDA_DRIVER_ERROR, result], this.#resultAt(scope) >> 2);
    if (status === "pair" || result !== 0) return int32s[this.#resultAt(scope) >> 2];
    return Math.max(0, -signedSize.read(this.#resultAt(scope)));
  }

  #failed(status: number): boolean {
    return status !== 0 && status !== this.#plan.notReady && status !== this.#library.definition.inProgress;
  }

  /** How much room to offer next, or nothing when the call is complete. */
  #nextCapacity(status: number, scope: Scope): number | undefined {
    const tooSmall = status === this.#library.definition.tooSmall;
    if (!scope.demand || (status !== 0 && !tooSmall)) return undefined;
    const { wanted, offered } = scope.demand();
    if (wanted > offered) return wanted;
    return tooSmall ? Math.max(16, 2 * offered) : undefined;
  }

  #valueAt(slot: number, scope: Scope): unknown {
    const [, codec] = this.#arguments.find((argument) => argument[0] === slot) as Argument;
    return codec.read(scope.start + 8 * slot, scope);
  }

  #decode(status: number, scope: Scope): unknown {
    if (this.#failed(status)) {
      for (const release of scope.releases) release();
      throw this.#library.failure(this.#plan.c, status, this.#details(status, scope));
    }
    this.#trackKept(scope);
    const outputs = this.#outputs;
    if (outputs.length === 0) return this.#plan.notReady === undefined ? undefined : status === 0;
    if (outputs.length === 1) return outputs[0][1].read(scope.start + 8 * outputs[0][0], scope);
    const result: Record<string, unknown> = {};
    for (const [slot, codec, , name] of outputs)
      result[name as string] = codec.read(scope.start + 8 * slot, scope);
    return result;
  }

  #trackKept(scope: Scope): void {
    const { keptUntil, releases } = this.#plan;
    const { kept } = this.#library;
    if (keptUntil && scope.releases.length > 0) {
      const key = `${keptUntil[0]} ${this.#valueAt(keptUntil[1], scope)}`;
      kept.set(key, [...(kept.get(key) ?? []), ...scope.releases]);
    }
    if (releases === undefined) return;
    const key = `${this.#name} ${this.#valueAt(releases, scope)}`;
    for (const release of kept.get(key) ?? []) release();
    kept.delete(key);
  }

  #details(status: number, scope: Scope): Record<string, unknown> | undefined {
    const { explains, status: kind } = this.#plan;
    if (kind === "pair" && status === CU_FILE_CUDA_DRIVER_ERROR) {
      return { cu_err: int32s[(this.#resultAt(scope) >> 2) + 1] };
    }
    if (kind === "count" && status === 1) return { reason: "The file system reported an error." };
    if (!explains) return undefined;
    const explaining = this.#arguments.filter(([, , , name]) => explains.includes(name as string));
    return Object.fromEntries(explaining.map(([slot, , , name]) => [name, this.#valueAt(slot, scope)]));
  }
}
