// Knows the line and the range behind the call in progress, or behind the work that a library has put off until now.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Deferral, Resumption } from "@cuda-node/core/extend";
import type { Origin, Range } from "../summary/request.ts";
import type { Summary } from "../summary/summary.ts";
import { Sampler } from "./sampler.ts";

/** What is called through `run`, and all that it awaits, is inside the range until `end`. */
export interface OpenRange {
  run<Result>(action: () => Result): Result;
  end(): void;
}

export class Origins {
  resumption: Resumption | undefined = undefined;
  readonly #summary: Summary;
  readonly #sampler: Sampler;
  readonly #ranges = new AsyncLocalStorage<Range>();
  readonly #open = new Set<OpenRange>();

  constructor(summary: Summary, everyLine: boolean) {
    this.#summary = summary;
    this.#sampler = new Sampler(everyLine);
  }

  of(name: string, now: number): Origin {
    return (this.resumption?.origin as Origin | undefined) ?? this.#here(name, now);
  }

  defer(deferral: Deferral): void {
    const { name } = deferral;
    const earlier = deferral.origin as Origin | undefined;
    deferral.origin = earlier
      ? { line: this.#sampler.lineAfter(name, earlier.line), range: earlier.range }
      : this.of(name, performance.now());
  }

  beginRange(name: string): OpenRange {
    const start = performance.now();
    const { line, range: parent } = this.#here("range", start);
    const own = this.#summary.ranges.of(name);
    const around = parent?.totals ?? [];
    const isOutermost = !around.includes(own);
    const range = { name, parent, totals: isOutermost ? [...around, own] : around, hasEnded: false };
    own.count++;
    const open: OpenRange = {
      run: (action) => this.#ranges.run(range, action),
      end: () => {
        if (!this.#open.delete(open)) return;
        const end = performance.now();
        range.hasEnded = true;
        if (isOutermost) own.time += end - start;
        this.#summary.addSpan("range", name, line, start, end);
      },
    };
    this.#open.add(open);
    return open;
  }

  /** Ends the ranges that are still open, the innermost first. */
  close(): void {
    for (const open of [...this.#open].reverse()) open.end();
    // While it is in use, every promise of the thread pays for it.
    this.#ranges.disable();
  }

  #here(name: string, now: number): Origin {
    let range = this.#ranges.getStore();
    // A timer that was set in a range outlives it.
    while (range?.hasEnded) range = range.parent;
    return { line: this.#sampler.lineFor(name, now), range };
  }
}
