import type * as driver from "@cuda-node/bindings-13/driver";
import type { Device } from "@cuda-node/core";
import type { Target } from "./targets.ts";

export const CONTENDERS = ["C++", "bindings", "core", "cuda.bindings", "cuda.core", "CuPy"] as const;
export type Contender = (typeof CONTENDERS)[number];

export type Driver = typeof driver;

/** Does the work `count` times. It may return the seconds to report in place of its own duration. */
export type Loop = (count: number) => number | undefined | Promise<number | undefined>;

/** Untimed. A context is current, and the GPU is idle again before each run of the loop. */
export type SetUp<Subject> = (subject: Subject) => Loop | Promise<Loop>;

interface Settings {
  /** The bytes that one repetition moves, for a rate. */
  readonly bytes?: number;
  /** Runs the loop once a round with no warm-up, for work that is slow or measures itself. */
  readonly once?: boolean;
  /** The most rounds, for a case whose one sample already sums seconds of work. */
  readonly rounds?: number;
  readonly targets?: readonly Target[];
}

export interface GpuCase extends Settings {
  readonly gpu?: true;
  /** The lowest compute capability that runs it. On an older GPU it is skipped by name. */
  readonly capability?: number;
  readonly bindings?: SetUp<Driver>;
  readonly core?: SetUp<Device>;
}

export interface HostCase extends Settings {
  readonly gpu: false;
  readonly bindings?: SetUp<void>;
  readonly core?: SetUp<void>;
}

export type Case = GpuCase | HostCase;

/**
 * The default export of a group's `cases.ts`. Each twin beside that file has a function of the
 * case's name. A case named `write/4096` calls the twins' `write` with 4096.
 */
export type Cases = Record<string, Case>;

/** A loop that calls `work`. */
export function repeat(work: () => unknown): Loop {
  return (count) => {
    for (let i = 0; i < count; i++) work();
    return undefined;
  };
}

/** A loop that awaits `work`. */
export function repeatAsync(work: () => Promise<unknown>): Loop {
  return async (count) => {
    for (let i = 0; i < count; i++) await work();
    return undefined;
  };
}

const deferred: (() => unknown)[] = [];

/** Runs `cleanUp` when the current case is over. */
export function defer(cleanUp: () => unknown): void {
  deferred.push(cleanUp);
}

/** Closes `resource` when the current case is over. */
export function keep<T extends { close(): unknown }>(resource: T): T {
  defer(() => resource.close());
  return resource;
}

export async function runDeferred(): Promise<void> {
  for (const cleanUp of deferred.splice(0).reverse()) await cleanUp();
}
