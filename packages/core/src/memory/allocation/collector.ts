// Gives back the memory of buffers that nobody closed, without waiting for the event loop. The garbage collector
// cannot see device memory fill up, so allocations set it off, and then sweep the weak references that it cleared.
import { openWeakTable, type WeakTable } from "../../backend/weak-slots.ts";
import { collectGarbage, hasMinorCollections } from "../../platform/garbage.ts";
import { type Context, perContext } from "../../queue/context.ts";
import { watchOwner } from "../../queue/owners.ts";
import { Generation, type Watched } from "./generation.ts";
import { Tally } from "./tally.ts";
import { callDueReleases } from "./user-releases.ts";

/** Writing this many bytes takes the fastest GPUs longer than a minor collection. */
const BUDGET = { bytes: 1280 << 20, shareOfDevice: 1 / 16 };
/** The same for small buffers and their launches. With more, what core keeps of them would no longer be in the cache. */
const MEMBERS = { minor: 1024, major: 16_384 };
/** The old generation may grow by one budget for each `milliseconds` that a major collection takes, within limits. */
const OLD_BUDGETS = { milliseconds: 5, least: 2, most: 6 };
/** However much survives, no more of the device than this is left to a generation's garbage. */
const MOST_SHARE_OF_DEVICE = 1 / 4;
/** What survives two minor collections takes a major one to find. Room for more than survived avoids that. */
const ROOM_FOR_SURVIVORS = 1.5;
/** They are held strongly, so that closing one at once costs no weak reference. */
const MOST_NEWCOMERS = 16;

const RESOLVED = Promise.resolve();

let table: WeakTable<Watched> | undefined;
let hasLookedForTable = false;
/** Sweeps with no allocation between them count as one. */
let sweep = 0;

export function weakTable(): WeakTable<Watched> | undefined {
  if (!hasLookedForTable) [table, hasLookedForTable] = [openWeakTable(), true];
  return table;
}

/** An owner that is registered here would survive minor collections, so a stand-in tells of the major ones. */
const majorCollections = new FinalizationRegistry<() => void>((listener) => listener());

export class Collector {
  readonly tally: Tally;
  readonly #budget: number;
  readonly #mostWeight: number;
  readonly #newcomers = new Generation();
  readonly #young = new Generation();
  /** What has survived one minor collection, and so may yet die in the next. */
  readonly #aged = new Generation();
  readonly #old = new Generation();
  #oldAfterMajor = 0;
  #lastMajorMs = 0;
  #isAdmissionDue = false;
  #isTurnDue = false;
  #isListening = false;

  constructor(context: Context) {
    this.tally = new Tally(context);
    const { total } = this.tally;
    this.#budget = Math.min(BUDGET.bytes, total * BUDGET.shareOfDevice);
    this.#mostWeight = total * MOST_SHARE_OF_DEVICE;
    this.#newcomers.mostMembers = MOST_NEWCOMERS;
    this.#newcomers.mostWeight = this.#budget / MOST_NEWCOMERS;
    this.#limitYoung();
    this.#limitOld();
  }

  watch(owner: object, memory: Watched): void {
    // A major collection that is under way would keep whatever has been held strongly, however briefly.
    if (memory.weight >= this.#newcomers.mostWeight && this.#addYoung(owner, memory)) return;
    memory.owner = owner;
    this.#newcomers.add(memory);
    if (this.#isAdmissionDue) return;
    this.#isAdmissionDue = true;
    // Node's `queueMicrotask` takes several times as long, and a launch is usually waiting.
    void RESOLVED.then(this.#admitWhenDue);
  }

  readonly #admitWhenDue = (): void => {
    this.#isAdmissionDue = false;
    this.#admit();
  };

  unwatch(memory: Watched): void {
    if (memory.generation === undefined) return;
    memory.generation.remove(memory);
    if (memory.owner !== undefined) memory.owner = undefined;
    else if (memory.sweptIn === 0) table?.delete(memory.slot);
  }

  /** For memory that code which core cannot see may be using: it stays at least until the event loop's next turn. */
  leaveToEventLoop(memory: Watched): void {
    if (memory.generation === undefined) return;
    const owner = memory.owner ?? table?.targetOf(memory.slot);
    if (owner === undefined) return;
    this.unwatch(memory);
    watchOwner(owner, memory);
    this.#awaitTurn();
  }

  isYoung({ generation }: Watched): boolean {
    return generation !== undefined && generation !== this.#old;
  }

  /** Call it before an allocation, where the user's code may run. */
  keepUp(): void {
    if (this.#newcomers.isFull) this.#admit();
    if (!this.#young.isFull) return;
    // The engine may just have collected by itself.
    this.#sweep(this.#young);
    if (
      this.#young.weight > this.#young.mostWeight / 2 ||
      this.#young.members.length > this.#young.mostMembers / 2
    )
      this.collectYoung();
    if (this.#old.isFull) this.#sweep(this.#old);
    if (this.#old.isFull) this.collectAll();
    callDueReleases();
  }

  collectYoung(): void {
    this.#admit();
    if (this.#young.members.length + this.#aged.members.length === 0) return;
    collectGarbage("minor");
    this.#sweep(this.#young, this.#aged);
    this.#limitYoung();
    this.#aged.moveTo(this.#old);
    this.#young.moveTo(this.#aged);
    this.#awaitTurn();
  }

  collectAll(): void {
    this.#admit();
    if (!this.#isWatching) return;
    const start = performance.now();
    collectGarbage("major");
    this.#lastMajorMs = performance.now() - start;
    this.#sweepAll();
    this.#limitOld();
  }

  #admit(): void {
    const newcomers = this.#newcomers;
    while (newcomers.members.length > 0) {
      const memory = newcomers.members[newcomers.members.length - 1];
      const owner = memory.owner as object;
      this.unwatch(memory);
      if (!this.#addYoung(owner, memory)) watchOwner(owner, memory);
    }
  }

  /** False where there are no weak references to be had. */
  #addYoung(owner: object, memory: Watched): boolean {
    const weak = weakTable();
    if (weak === undefined) return false;
    memory.slot = weak.add(owner, memory);
    this.#young.add(memory);
    sweep++;
    this.#listen();
    return true;
  }

  get #isWatching(): boolean {
    return this.#young.members.length + this.#aged.members.length + this.#old.members.length > 0;
  }

  #sweepAll(): void {
    this.#sweep(this.#young, this.#aged, this.#old);
    this.#oldAfterMajor = this.#old.weight;
  }

  #sweep(...generations: Generation[]): void {
    const gone: Watched[] = [];
    for (const generation of generations) table?.sweep(generation.slots(), gone);
    // All of their slots are free already, and closing one may close another.
    for (const memory of gone) memory.sweptIn = sweep;
    for (const memory of gone) memory.collect();
  }

  #limitYoung(): void {
    const young = this.#young;
    young.mostWeight = Math.min(Math.max(this.#budget, young.weight * ROOM_FOR_SURVIVORS), this.#mostWeight);
    const members = hasMinorCollections() ? MEMBERS.minor : MEMBERS.major;
    young.mostMembers = Math.max(members, young.members.length * ROOM_FOR_SURVIVORS);
  }

  /** Each major collection lets the generation double, so a program that keeps all it makes pays for few. */
  #limitOld(): void {
    const old = this.#old;
    const { milliseconds, least, most } = OLD_BUDGETS;
    const room = Math.max(
      this.#budget * Math.min(Math.max(this.#lastMajorMs / milliseconds, least), most),
      old.weight,
    );
    old.mostWeight = Math.min(old.weight + room, this.#oldAfterMajor + this.#mostWeight);
    old.mostMembers = old.members.length + Math.max(MEMBERS.major, old.members.length);
  }

  /** Between turns of the event loop the engine can collect in small steps, so old memory is left to it. */
  #awaitTurn(): void {
    if (this.#isTurnDue) return;
    this.#isTurnDue = true;
    setImmediate(() => {
      this.#isTurnDue = false;
      this.#limitOld();
      const young = this.#newcomers.weight + this.#young.weight + this.#aged.weight;
      this.tally.report(young, this.#budget * OLD_BUDGETS.least);
    }).unref();
  }

  #listen(): void {
    if (this.#isListening) return;
    this.#isListening = true;
    majorCollections.register({}, this.#afterMajor);
  }

  readonly #afterMajor = (): void => {
    this.#isListening = false;
    this.#sweepAll();
    this.#awaitTurn();
    if (this.#isWatching) this.#listen();
  };
}

export const collectorOf = perContext((context) => new Collector(context));
