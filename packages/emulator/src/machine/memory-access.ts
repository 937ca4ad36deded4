import { WORD } from "./arithmetic/scratch.ts";
import { type Location, Status, Trap } from "./errors.ts";
import type { CheckedAccess } from "./races/accesses.ts";
import type { Shadow } from "./races/shadow.ts";
import type { Surroundings } from "./surroundings.ts";
import type { Block, Thread } from "./thread.ts";

const NO_BYTES = new DataView(new ArrayBuffer(0));
/** A site sees this much of a large allocation at a time, so that its offsets are small integers. */
const STRETCH = 2 ** 26;

/** The high word of a generic address in each space that is private to a launch. No allocation is so low. */
export const WINDOW_WORDS = { shared: 0xf0, local: 0xf4, param: 0xf8 } as const;
export type WindowName = keyof typeof WINDOW_WORDS;

/** The shared memory and the parameters of the block that is running. */
export const windows: Record<"shared" | "param", DataView> & { sharedBytes: number } = {
  shared: NO_BYTES,
  sharedBytes: 0,
  param: NO_BYTES,
};

// These two never move, which lets V8 read them without any check.
/** The parameters, for the reads that are known to be in bounds. */
export const ownParameters = new DataView(new ArrayBuffer(2 ** 15));
const ownBytes = new Uint8Array(ownParameters.buffer);
/** The index of the block, its size and the grid's size. */
export const place = new Int32Array(new ArrayBuffer(36));

const WINDOW_OWNERS = {
  shared: "the block's shared memory",
  local: "the thread's local memory",
  param: "the kernel's parameters",
};

let shown: Block | undefined;
const warmSites: AccessSite[] = [];

export function showBlock(block: Block): void {
  place.set(block.place);
  if (block === shown) return;
  forgetMemory();
  shown = block;
  windows.shared = block.shared;
  windows.sharedBytes = block.shared.byteLength;
  const { parameters } = block.launch;
  ownBytes.set(parameters);
  if (windows.param.byteLength !== parameters.length)
    windows.param = new DataView(ownBytes.buffer, 0, parameters.length);
}

/** Makes every site look its memory up again, because it may be freed before the next access. */
export function forgetMemory(): void {
  shown = undefined;
  for (let site = warmSites.pop(); site; site = warmSites.pop()) {
    site.forget(NO_BYTES);
    site.isWarm = false;
  }
}

/** An instruction that touches memory. It remembers the memory that it touched last. */
export class AccessSite implements CheckedAccess {
  view: DataView = NO_BYTES;
  /** The records of that memory, if the race checks keep any. */
  shadow: Shadow | undefined = undefined;
  /** An address with this high word, and a low one from `first` to `last`, is at `low + shift` in the view. */
  high = 0;
  first = 1;
  last = 0;
  shift = 0;
  isWarm = false;
  readonly verb: CheckedAccess["verb"];
  readonly bytes: number = 0;
  readonly unit: number = 0;
  readonly tag: number = 0;
  /** What the instruction adds to its address. */
  readonly offset: number;
  /** Whether it may reach into the windows. */
  readonly generic: boolean;
  readonly location: Location;
  #narrowed: AccessSite | undefined;

  constructor(given: CheckedAccess & Pick<AccessSite, "offset" | "generic">) {
    this.verb = given.verb;
    this.bytes = given.bytes;
    this.unit = given.unit;
    this.tag = given.tag;
    this.offset = given.offset;
    this.generic = given.generic;
    this.location = given.location;
  }

  /** Makes the next access look its memory up. This one goes to `view`, unchecked. */
  forget(view: DataView): void {
    this.first = 1;
    this.last = 0;
    this.view = view;
    this.shadow = undefined;
  }

  /** The same instruction, as it moves one byte. */
  narrowed(): AccessSite {
    this.#narrowed ??= new AccessSite({ ...this, bytes: 1, unit: 1 });
    return this.#narrowed;
  }
}

/** Checks an access `past` bytes on from an address, and returns its offset in `site.view`. */
export function reach(
  site: AccessSite,
  thread: Thread,
  start: number,
  startHigh: number,
  past: number,
): number {
  const sum = (start >>> 0) + past;
  const low = sum | 0;
  const high = (startHigh + Math.floor(sum / WORD)) | 0;
  const offset = (low + site.shift) | 0;
  const isKnown =
    high === site.high && low >= site.first && low <= site.last && (offset & (site.bytes - 1)) === 0;
  return isKnown ? offset : locate(site, thread, low, high);
}

/** Checks an access that the site does not remember, and returns its offset in `site.view`. */
export function locate(site: AccessSite, thread: Thread, low: number, high: number): number {
  const address = (high >>> 0) * WORD + (low >>> 0) + site.offset;
  const name = site.generic ? windowAt(address) : undefined;
  if (!site.isWarm) warmSites.push(site);
  site.isWarm = true;
  const offset = name
    ? locateInWindow(site, thread, name, address)
    : locateInBlock(site, thread.block.launch, address);
  if ((offset & (site.bytes - 1)) !== 0) {
    throw trap(site, `misaligned: its address is 0x${address.toString(16)}`, Status.MISALIGNED_ADDRESS);
  }
  // The next thread has other local memory at the same addresses.
  if (name === "local") {
    site.forget(site.view);
    return offset;
  }
  site.high = high;
  site.shift = (offset - low) | 0;
  site.first = Math.max(low - offset, low < 0 ? -(2 ** 31) : 0) | 0;
  site.last = Math.min(low - offset + site.view.byteLength - site.bytes, low < 0 ? -1 : 2 ** 31 - 1) | 0;
  return offset;
}

function windowAt(address: number): WindowName | undefined {
  const word = Math.round(address / WORD / 4) * 4;
  if (word === WINDOW_WORDS.shared) return "shared";
  return word === WINDOW_WORDS.local ? "local" : word === WINDOW_WORDS.param ? "param" : undefined;
}

function locateInWindow(site: AccessSite, thread: Thread, name: WindowName, address: number): number {
  const offset = address - WINDOW_WORDS[name] * WORD;
  if (site.verb === "atomic update" && name === "param") {
    throw trap(site, `in ${WINDOW_OWNERS[name]}, which atomics cannot reach`, Status.INVALID_ADDRESS_SPACE);
  }
  site.view = name === "local" ? thread.stack : windows[name];
  site.shadow = name === "shared" ? thread.block.watch?.shadow : undefined;
  const size = name === "local" ? thread.stackBytes : site.view.byteLength;
  if (offset >= 0 && offset + site.bytes <= size) return offset | 0;
  throw trap(site, `out of bounds: offset ${offset | 0} of the ${size} bytes of ${WINDOW_OWNERS[name]}`);
}

function locateInBlock(site: AccessSite, launch: Surroundings, address: number): number {
  const { memory } = launch;
  const block = memory.find(address);
  if (!block || address + site.bytes > block.base + block.size) throw trap(site, memory.explain(address));
  if (launch.canAccess?.(block) === false) {
    throw trap(site, `in memory of device ${block.device}, which this device has no access to`);
  }
  const start = Math.floor((address - block.base) / STRETCH) * STRETCH;
  site.view =
    block.size <= STRETCH
      ? block.view
      : new DataView(block.buffer, start, Math.min(STRETCH, block.size - start));
  site.shadow = launch.watch?.shadowOf(block, start, site.view.byteLength, site.verb !== "read");
  return (address - block.base - start) | 0;
}

function trap(site: AccessSite, why: string, status: number = Status.ILLEGAL_ADDRESS): Trap {
  const article = site.bytes === 8 ? "an" : "a";
  return new Trap(status, `${article} ${site.bytes}-byte ${site.verb} is ${why}`, site.location);
}
