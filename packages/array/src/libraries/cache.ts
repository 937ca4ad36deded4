// The libraries' handles, plans and workspaces. Each device has a cache, for its arrays' one stream.
import type { Adopted, Device } from "@cuda-node/core";
import { outsideCapture, withRoom } from "@cuda-node/core/extend";

const MOST_ENTRIES = 128;
/** The share of the device's memory that the entries may keep. */
const MOST_SHARE = 1 / 64;

/** A new object of a library's. */
export interface Made<Handle> {
  readonly handle: Handle;
  /** About how much device memory it keeps. */
  readonly bytes: number;
  /** Runs once the work and the graphs that used it are done. Without it, the object is never given up. */
  readonly release?: (handle: Handle) => void;
}

/** The libraries have no one status for a lack of memory. */
export function mayLackMemory(error: unknown): boolean {
  return /_(ALLOC_FAILED|INTERNAL_ERROR|NOT_INITIALIZED)$/.test((error as { code?: string }).code ?? "");
}

export interface Entry<Handle = unknown> {
  readonly adopted: Adopted<Handle>;
  readonly bytes: number;
  /** How many calls have taken it and are not yet on the stream. The cache itself is one, of what it never gives up. */
  users: number;
  usedAt: number;
}

export class LibraryCache {
  readonly #gpu: Device;
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;
  #clock = 0;

  constructor(gpu: Device) {
    this.#gpu = gpu;
    gpu.onMemoryPressure(() => this.#trim(0, 0));
  }

  /** The entry stays open until the caller takes itself off `users`. */
  take<Handle>(key: string, make: () => Made<Handle>): Entry<Handle> {
    const entry = (this.#entries.get(key) as Entry<Handle> | undefined) ?? this.#add(key, make);
    entry.users++;
    entry.usedAt = ++this.#clock;
    return entry;
  }

  #add<Handle>(key: string, make: () => Made<Handle>): Entry<Handle> {
    const gpu = this.#gpu;
    const { handle, bytes, release } = withRoom(gpu, make, mayLackMemory);
    const entry = {
      adopted: gpu.adopt(handle, release ?? (() => {})),
      bytes,
      users: release ? 0 : 1,
      usedAt: 0,
    };
    // A graph may use it on another stream, which must then wait for the last owner of its memory.
    outsideCapture(() => gpu.stream.enqueue({ name: key, writes: [entry.adopted] }, () => {}));
    this.#trim(MOST_ENTRIES - 1, gpu.properties.totalMemory * MOST_SHARE - bytes);
    this.#entries.set(key, entry);
    this.#bytes += bytes;
    return entry;
  }

  /** Closes the least recently used. Core keeps those that unfinished work or a graph has named. */
  #trim(mostEntries: number, mostBytes: number): void {
    const fits = (): boolean => this.#entries.size <= mostEntries && this.#bytes <= mostBytes;
    if (fits()) return;
    for (const [key, entry] of [...this.#entries].sort(([, a], [, b]) => a.usedAt - b.usedAt)) {
      if (entry.users > 0) continue;
      this.#entries.delete(key);
      this.#bytes -= entry.bytes;
      entry.adopted.close();
      if (fits()) return;
    }
  }
}

const caches = new WeakMap<Device, LibraryCache>();

export function cacheOf(gpu: Device): LibraryCache {
  let cache = caches.get(gpu);
  if (cache === undefined) {
    cache = new LibraryCache(gpu);
    caches.set(gpu, cache);
  }
  return cache;
}
