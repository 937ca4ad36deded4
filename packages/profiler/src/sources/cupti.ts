import type * as Cupti from "@cuda-node/bindings-13/cupti";
import type * as Utils from "@cuda-node/bindings-13/utils";
import { nameOfSymbol } from "@cuda-node/core/extend";
import type { WorkKind } from "../types.ts";
import { type Activity, type Batch, type Call, copyName, type Source } from "./source.ts";

/** Loads a module of one major's bindings. */
export type Loader = <Module>(library: string) => Module;

type Offsets = typeof Cupti.offsets;

/** Where a kind of record has the fields that all work has. */
interface Layout {
  readonly kind: WorkKind;
  readonly at: Readonly<Record<"start" | "end" | "deviceId" | "streamId" | "correlationId", number>>;
}

const QUEUES_WORK = /^(cu|(__)?cuda)(Launch(Cooperative)?Kernel|GraphLaunch|Memcpy|Memset)/;
/** A launch takes the host about half of this. */
const TINY_MS = 0.005;

function copyNames({ CUpti_ActivityMemcpyKind: kinds }: typeof Cupti): string[] {
  const names: string[] = [];
  for (const [name, kind] of Object.entries(kinds))
    names[kind] = name === "PTOP" ? "copy between devices" : copyName(name[0] === "H", name[3] === "H");
  return names;
}

function addressAt(records: DataView, at: number): number {
  return records.getUint32(at, true) + records.getUint32(at + 4, true) * 2 ** 32;
}

/** Most kernels have the shape of the one before, and then share its array. */
function sidesAt(records: DataView, at: number, last: readonly number[]): readonly number[] {
  const x = records.getInt32(at, true);
  const y = records.getInt32(at + 4, true);
  const z = records.getInt32(at + 8, true);
  return x === last[0] && y === last[1] && z === last[2] ? last : [x, y, z];
}

export class CuptiSource implements Source {
  readonly #layouts: ReadonlyMap<number, Layout>;
  readonly #kernel: Offsets["CUpti_ActivityKernel9"];
  readonly #copy: Offsets["CUpti_ActivityMemcpy5"];
  readonly #collector: Utils.ActivityCollector;
  readonly #copyNames: readonly string[];
  /** By the address of the symbol, which all of a kernel's records share. */
  readonly #kernelNames = new Map<number, string>();
  readonly #startedAt = performance.now();
  #grid: readonly number[] = [1, 1, 1];
  #block: readonly number[] = [1, 1, 1];
  #canDetach = false;

  constructor(load: Loader) {
    const cupti = load<typeof Cupti>("cupti");
    const { ActivityCollector } = load<typeof Utils>("utils");
    const { offsets, CUpti_ActivityKind: kinds } = cupti;
    // These are CUDA 12.0's revisions. Later ones have only added fields at the end, which a test checks.
    this.#kernel = offsets.CUpti_ActivityKernel9;
    this.#copy = offsets.CUpti_ActivityMemcpy5;
    this.#layouts = new Map<number, Layout>([
      [kinds.CONCURRENT_KERNEL, { kind: "kernel", at: this.#kernel }],
      [kinds.MEMCPY, { kind: "copy", at: this.#copy }],
      [kinds.MEMCPY2, { kind: "copy", at: offsets.CUpti_ActivityMemcpyPtoP4 }],
      [kinds.MEMSET, { kind: "fill", at: offsets.CUpti_ActivityMemset4 }],
    ]);
    this.#copyNames = copyNames(cupti);
    this.#collector = new ActivityCollector(cupti, { kinds: [...this.#layouts.keys()], calls: QUEUES_WORK });
  }

  get isCrowded(): boolean {
    return this.#collector.fullness >= 0.5;
  }

  take(isLast: boolean): Batch {
    const collector = this.#collector;
    const { records, offsets, calls, dropped } = isLast ? collector.finish() : collector.take();
    const activities: Activity[] = [];
    const unfinished: number[] = [];
    for (let i = 0; i < offsets.length; i++) {
      const at = offsets[i];
      const layout = this.#layouts.get(records.getUint32(at, true));
      if (layout === undefined) continue;
      const start = collector.timeAt(records, at + layout.at.start);
      const duration = collector.timeAt(records, at + layout.at.end) - start;
      // One from an earlier trace may point to a name that is gone.
      if (start + duration < this.#startedAt) continue;
      if (duration >= 0) activities.push(this.#decode(records, at, layout, start, duration));
      else unfinished.push(at);
    }
    this.#canDetach = isLast && this.#willEnd(records, unfinished, calls);
    return { calls, activities, dropped: dropped + unfinished.length };
  }

  close(mayDetach: boolean): void {
    if (mayDetach && this.#canDetach) this.#collector.detach();
    else this.#collector.close();
  }

  /**
   * Detaching blocks until running work has ended. This thread's is left only by a failure, and another's kernel that
   * has never been seen to end may be waiting for this thread.
   */
  #willEnd(records: DataView, unfinished: readonly number[], calls: readonly Call[]): boolean {
    if (unfinished.length === 0) return true;
    const ofOthers = new Set(calls.filter(({ thread }) => thread !== 0).map((call) => call.correlationId));
    return unfinished.every((at) => {
      const { kind, at: layout } = this.#layouts.get(records.getUint32(at, true)) as Layout;
      if (!ofOthers.has(records.getUint32(at + layout.correlationId, true))) return false;
      return kind !== "kernel" || this.#kernelNames.has(addressAt(records, at + this.#kernel.name));
    });
  }

  #decode(
    records: DataView,
    at: number,
    { kind, at: layout }: Layout,
    start: number,
    duration: number,
  ): Activity {
    const isKernel = kind === "kernel";
    if (isKernel) {
      this.#grid = sidesAt(records, at + this.#kernel.gridX, this.#grid);
      this.#block = sidesAt(records, at + this.#kernel.blockX, this.#block);
    }
    return {
      kind,
      name: isKernel
        ? this.#kernelName(records, at + this.#kernel.name)
        : kind === "copy"
          ? (this.#copyNames[records.getUint8(at + this.#copy.copyKind)] ?? kind)
          : kind,
      correlationId: records.getUint32(at + layout.correlationId, true),
      device: records.getUint32(at + layout.deviceId, true),
      stream: records.getUint32(at + layout.streamId, true),
      start,
      duration,
      byteLength: isKernel ? undefined : Number(records.getBigUint64(at + this.#copy.bytes, true)),
      grid: isKernel ? this.#grid : undefined,
      block: isKernel ? this.#block : undefined,
      isTiny: isKernel && duration < TINY_MS,
    };
  }

  #kernelName(records: DataView, at: number): string {
    const address = addressAt(records, at);
    let name = this.#kernelNames.get(address);
    if (name === undefined) {
      name = nameOfSymbol(this.#collector.textAt(records, at));
      this.#kernelNames.set(address, name);
    }
    return name;
  }
}
