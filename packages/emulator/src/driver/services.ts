import type { NativeCallback } from "@cuda-node/native";
import type { MemoryBlock } from "../machine/index.ts";
import type { Imitation } from "./imitation.ts";
import { placesOf } from "./inline-source.ts";
import { bytesOf } from "./kernel.ts";
import { createLauncher, type Launcher } from "./launcher.ts";
import { hex, refuse } from "./refusal.ts";
import type { System } from "./system.ts";
import { Arrivals } from "./work/arrivals.ts";
import type { Sleep } from "./work/pacer.ts";
import { copyReported } from "./work/reports.ts";

/** What core needs beside the driver's own functions. With a real driver, the addon does these. */
export interface Services {
  readonly codeKinds: readonly "ptx"[];
  waitForEvent(context: bigint, event: bigint): Sleep;
  releaseInBackground(context: bigint, releaser: string, handle: bigint): Promise<void>;
  /** Its copies happen at once, in no stream's order. */
  createCopier(context: bigint): {
    toDevice(address: bigint, source: ArrayBufferView): void;
    toHost(address: bigint, into: ArrayBufferView): void;
  };
  createLauncher(kernel: bigint, packed: Uint8Array): Launcher;
  createHostFunction(arrived: () => void): { readonly fn: NativeCallback; release(): void };
  deliverArrivals(): void;
  readHost(address: bigint, into: ArrayBufferView): void;
  writeHost(address: bigint, source: ArrayBufferView): void;
  viewHost(
    address: bigint,
    byteLength: number,
    unreachable: () => void,
  ): { readonly buffer: ArrayBuffer; readonly byteOffset: number; revoke(): void };
  allocateArray(byteLength: number): ArrayBuffer;
  reportMemory(change: number): void;
  onReset(listener: () => void): void;
  traceSource(source: string): (module: bigint, name: string) => void;
}

export function createServices(imitation: Imitation): Services {
  function attempt<T>(what: string, action: (system: System) => T): T {
    try {
      return action(imitation.system);
    } catch (error) {
      throw imitation.explain(error, what);
    }
  }

  const onDevice = (context: bigint, address: bigint, { byteLength }: ArrayBufferView): Uint8Array =>
    attempt("A staged copy", (system) => {
      system.checkCurrent(system.contexts.get(context), "the copier");
      return system.memory.touch(address, byteLength, "it");
    });

  const onHost = (address: bigint, { byteLength }: ArrayBufferView): Uint8Array =>
    attempt("A copy of pinned memory", (system) => {
      hostBlock(system, address, byteLength);
      return system.memory.touch(address, byteLength, "it");
    });

  const copy = (context: bigint, toHost: boolean, to: Uint8Array, from: Uint8Array): void =>
    copyReported(imitation.system.contexts.get(context).device.ordinal, toHost, to.length, () =>
      to.set(from),
    );

  const arrivals = new Arrivals();

  return {
    codeKinds: ["ptx"],
    waitForEvent: (_context, event) =>
      attempt("cuEventSynchronize", (system) => system.pacer.sleep(system.events.get(event).operation)),
    async releaseInBackground(context, releaser, handle) {
      const { stack, contexts } = imitation.system;
      stack.push(attempt(releaser, () => contexts.get(context)));
      const released = imitation.callInBackground(releaser, [handle], false);
      stack.pop();
      await released;
    },
    createCopier: (context) => ({
      toDevice: (address, source) =>
        copy(context, false, onDevice(context, address, source), bytesOf(source)),
      toHost: (address, into) => copy(context, true, bytesOf(into), onDevice(context, address, into)),
    }),
    createLauncher: (kernel, packed) => createLauncher(imitation, kernel, packed),
    createHostFunction: (arrived) => ({ fn: arrivals.create(arrived), release() {} }),
    deliverArrivals: () => arrivals.deliver(),
    readHost: (address, into) => bytesOf(into).set(onHost(address, into)),
    writeHost: (address, source) => onHost(address, source).set(bytesOf(source)),
    viewHost: (address, byteLength, unreachable) =>
      attempt("A view of host memory", (system) => {
        const block = hostBlock(system, address, byteLength);
        return viewOf(block, Number(address - block.address), unreachable);
      }),
    allocateArray: (byteLength) => new ArrayBuffer(byteLength),
    // The collector already sees emulated memory, which is made of ArrayBuffers.
    reportMemory() {},
    onReset: (listener) => void imitation.resetListeners.push(listener),
    traceSource(source) {
      const placeOf = placesOf(source, new Error().stack ?? "");
      return (module, name) => imitation.system.modules.get(module).code.relocate(name, placeOf);
    },
  };
}

function hostBlock({ memory }: System, address: bigint, byteLength: number): MemoryBlock {
  const block = memory.containing(address, byteLength);
  if (block.kind === "device")
    refuse("ILLEGAL_ADDRESS", `${hex(address)} is device memory, out of the host's reach.`);
  return block;
}

const viewCounts = new WeakMap<MemoryBlock, number>();

/**
 * The view is the block's own memory, so it is never collected: only revoking ends it. All the views of a block are
 * one ArrayBuffer, which is detached with the last.
 */
function viewOf(
  block: MemoryBlock,
  byteOffset: number,
  unreachable: () => void,
): ReturnType<Services["viewHost"]> {
  const count = (change: number): number => {
    const views = (viewCounts.get(block) ?? 0) + change;
    viewCounts.set(block, views);
    return views;
  };
  let revoked = false;
  count(1);
  return {
    buffer: block.buffer,
    byteOffset,
    revoke() {
      if (revoked) return;
      revoked = true;
      // It is empty if its user has transferred it away.
      if (count(-1) === 0 && block.buffer.byteLength > 0) block.revokeViews();
      unreachable();
    },
  };
}
