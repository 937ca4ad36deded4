import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { nameOfSymbol } from "@cuda-node/core/extend";
import type { WorkKind } from "../types.ts";
import { type Activity, type Batch, type Call, copyName, type Source } from "./source.ts";

/** What the emulator publishes when it is given work. */
interface Report {
  readonly kind: WorkKind;
  readonly name?: string;
  readonly grid?: readonly number[];
  readonly block?: readonly number[];
  readonly byteLength?: number;
  readonly fromHost?: boolean;
  readonly toHost?: boolean;
  readonly device: number;
  onEnd?: (start: number, duration: number) => void;
}

const MOST_WAITING = 1 << 14;
const CHANNEL = "cuda-node:emulate";
/** The emulator's times do not tell what a GPU would find tiny, but so few threads could not fill one. */
const FEW_THREADS = 4096;

function nameOf({ kind, name = "", fromHost = false, toHost = false }: Report): string {
  return kind === "kernel" ? nameOfSymbol(name) : kind === "copy" ? copyName(fromHost, toHost) : kind;
}

export class EmulatorSource implements Source {
  #calls: Call[] = [];
  #activities: Activity[] = [];
  #queued = 0;
  #ended = 0;

  constructor() {
    subscribe(CHANNEL, this.#hear);
  }

  get isCrowded(): boolean {
    return this.#calls.length >= MOST_WAITING;
  }

  take(isLast: boolean): Batch {
    const dropped = isLast ? this.#queued - this.#ended : 0;
    return { calls: this.#calls.splice(0), activities: this.#activities.splice(0), dropped };
  }

  close(): void {
    unsubscribe(CHANNEL, this.#hear);
  }

  readonly #hear = (message: unknown): void => {
    const report = message as Report;
    const { kind, device, byteLength, grid, block } = report;
    const name = nameOf(report);
    // Negative, so that it is none of CUPTI's.
    const correlationId = -++this.#queued;
    const now = performance.now();
    this.#calls.push({ name, correlationId, thread: 0, start: now, end: now, parentId: 0 });
    const threads = [...(grid ?? []), ...(block ?? [])].reduce((a, b) => a * b, 1);
    const isTiny = kind === "kernel" && threads <= FEW_THREADS;
    const work = { kind, name, correlationId, device, stream: 0, byteLength, grid, block, isTiny };
    report.onEnd = (start, duration) => {
      this.#ended++;
      this.#activities.push({ ...work, start, duration });
    };
  };
}
