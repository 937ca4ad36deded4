// The libraries' handles, plans and workspaces. An engine has one device and one stream, and so has its cache.
import type { Adopted, Device } from "@cuda-node/core";
import { destroyAfterWorker, outsideCapture, withRoom } from "@cuda-node/core/extend";
import type { Engine } from "../record/engine.ts";

const MOST_ENTRIES = 128;
/** The share of the device's memory that the entries may keep. */
const MOST_SHARE = 1 / 64;

/** A new object of a library's. */
export interface Made<Handle> {
  readonly handle: Handle;
  /** About how much device memory it keeps. */
  readonly bytes: number;
  /** Runs once the work and the graphs that used it are done. */
  readonly release: (handle: Handle) => void;
  /** The C function that does the same, and its argument. A worker that has ended runs no `release`. */
  readonly destructor?: readonly [address: bigint, handle: bigint];
}

/** The libraries have no one status for a lack of memory. */
function mayLackMemory(error: unknown): boolean {
  return /_(ALLOC_FAILED|INTERNAL_ERROR|NOT_INITIALIZED)$/.test((error as { code?: string }).code ?? "");
}

function releaser<Handle>(gpu: Device, { release, destructor }: Made<Handle>): Made<Handle>["release"] {
  const cancel = destructor && destroyAfterWorker(gpu, ...destructor);
  return (handle) => {
    cancel?.();
    release(handle);
  };
}

export interface Entry<Handle = unknown> {
  readonly adopted: Adopted<Handle>;
  readonly bytes: number;
  /** How many calls have taken it and are not yet on the stream. */
  users: number;
  usedAt: number;
}

export class LibraryCache {
  readonly #engine: Engine;
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;
  #clock = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.gpu.onMemoryPressure(() => this.#trim(0, 0));
  }

  /** The entry stays open until the caller takes itself off `users`. */
  take<Handle>(key: string, make: () => Made<Handle>): Entry<Handle> {
    const entry = (this.#entries.get(key) as Entry<Handle> | undefined) ?? this.#add(key, make);
    entry.users++;
    entry.usedAt = ++this.#clock;
    return entry;
  }

  #add<Handle>(key: string, make: () => Made<Handle>): Entry<Handle> {
    const { gpu } = this.#engine;
    const made = withRoom(gpu, make, mayLackMemory);
    const { handle, bytes } = made;
    const entry = { adopted: gpu.adopt(handle, releaser(gpu, made)), bytes, users: 0, usedAt: 0 };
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

const caches = new WeakMap<Engine, LibraryCache>();

export function cacheOf(engine: Engine): LibraryCache {
  let cache = caches.get(engine);
  if (cache === undefined) {
    cache = new LibraryCache(engine);
    caches.set(engine, cache);
  }
  return cache;
}
