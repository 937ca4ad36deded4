import manifest from "../../package.json" with { type: "json" };
import { misuse } from "../checks/misuse.ts";
import { builtin } from "../platform/builtin.ts";
import { runAwaited, runBlocking, step, type Work } from "../platform/work.ts";
import { type Entry, openEntry, saveEntry } from "./cache-entry.ts";
import { areUnchanged, Reads } from "./dependencies.ts";
import { cacheFolder, readEntry, writeEntry } from "./disk-cache.ts";
import type { CodeCache } from "./options.ts";
import type { Code } from "./saved-code.ts";

/** Entries of another format have other keys, and so are never read. */
const FORMAT = 2;
const MEMORY_LIMIT = 64 * 2 ** 20;
const DEPENDENCY_BYTES = 256;
const DEFAULT_DISK_MIB = 1024;

/** The least recently used comes first. */
const remembered = new Map<string, Entry>();
let rememberedBytes = 0;
const inProgress = new WeakMap<object, Map<string, Promise<unknown>>>();

/** `reads` hears of all that the code depends on besides the inputs. It is absent when nothing is kept. */
type Make = (reads?: Reads) => Work<Code>;

interface Store {
  read(key: string): Work<Entry | undefined>;
  write(key: string, entry: Entry): Work<void>;
}

/** The code that `make` gave for the same `inputs`, here or in another process. `true` is core's own cache. */
export function* cached(inputs: readonly unknown[], make: Make, cache: true | CodeCache): Work<Code> {
  const store = cache === true ? ownStore() : usersStore(cache);
  if (store === undefined) return yield* make();
  const key = keyOf(inputs);
  const work = findOrMake(store, key, make);
  // A cache that is slow to answer holds up only those who use it.
  const identity = cache === true ? remembered : cache;
  const pending = inProgress.get(identity) ?? new Map();
  inProgress.set(identity, pending);
  return yield* step(
    () => runBlocking(work),
    async (signal) => {
      while (pending.has(key)) await pending.get(key);
      const result = runAwaited(work, signal);
      const done = (): boolean => pending.delete(key);
      pending.set(key, result.then(done, done));
      return result;
    },
  );
}

function* findOrMake(store: Store, key: string, make: Make): Work<Code> {
  const entry = yield* store.read(key);
  if (entry && (yield* areUnchanged(entry.dependencies))) return entry.code;
  const reads = new Reads();
  const code = yield* make(reads);
  const dependencies = yield* reads.dependencies();
  if (dependencies !== undefined) yield* store.write(key, { code, dependencies });
  return code;
}

function ownStore(): Store | undefined {
  const folder = cacheFolder();
  if (folder === "off") return undefined;
  const limit = diskLimit();
  return {
    *read(key) {
      const entry = remembered.get(key) ?? (folder === undefined ? undefined : yield* readEntry(folder, key));
      if (entry) remember(key, entry);
      return entry;
    },
    *write(key, entry) {
      remember(key, entry);
      if (folder !== undefined) yield* writeEntry(folder, key, entry, limit);
    },
  };
}

function usersStore(cache: CodeCache): Store {
  return {
    *read(key) {
      const saved = yield* answerOf(() => cache.get(key));
      if (saved === undefined || saved === null) return undefined;
      if (!(saved instanceof Uint8Array))
        throw misuse("cache.get", "to give a Uint8Array or undefined", saved);
      // A copy, as the code would otherwise change with the cache's bytes.
      return openEntry(key, Buffer.from(saved));
    },
    *write(key, entry) {
      // A small Buffer is a part of Node's pool, which a store that takes its ArrayBuffer would get whole.
      yield* answerOf(() => cache.set(key, new Uint8Array(saveEntry(key, entry))));
    },
  };
}

function answerOf(ask: () => unknown): Work<unknown> {
  return step(() => {
    const answer = ask() as Partial<PromiseLike<unknown>> | undefined;
    if (typeof answer?.then !== "function") return answer;
    answer.then(undefined, () => {});
    throw new TypeError(
      "The cache returned a promise, which a blocking call cannot wait for. Use compile, and await it.",
    );
  }, ask);
}

const fingerprints = new Map<string, unknown>();

/** What changes when a tool is replaced. It is taken once, as a process goes on with the tool that it has loaded. */
export function fingerprint(path: string | undefined): unknown {
  if (path === undefined) return undefined;
  if (!fingerprints.has(path)) {
    const stats = builtin("node:fs").statSync(path, { throwIfNoEntry: false });
    fingerprints.set(path, [path, stats?.size, stats?.mtimeMs]);
  }
  return fingerprints.get(path);
}

export function keyOf(inputs: readonly unknown[]): string {
  const hash = builtin("node:crypto")
    .createHash("sha256")
    .update(`${FORMAT} ${manifest.version} ${process.platform} ${process.arch}`);
  for (const input of inputs) {
    if (input instanceof Uint8Array) hash.update(`\n${input.length}:`).update(input);
    else hash.update(`\n${JSON.stringify(input)}`);
  }
  return hash.digest("hex");
}

function remember(key: string, entry: Entry): void {
  const replaced = remembered.get(key);
  rememberedBytes += sizeOf(entry) - (replaced ? sizeOf(replaced) : 0);
  remembered.delete(key);
  remembered.set(key, entry);
  for (const [oldest, old] of remembered) {
    if (rememberedBytes <= MEMORY_LIMIT) break;
    remembered.delete(oldest);
    rememberedBytes -= sizeOf(old);
  }
}

function sizeOf({ code: { images, log }, dependencies }: Entry): number {
  return images.reduce(
    (sum, { bytes }) => sum + bytes.length,
    log.length + dependencies.length * DEPENDENCY_BYTES,
  );
}

function diskLimit(): number {
  const text = process.env.CUDA_NODE_CACHE_SIZE?.trim() || `${DEFAULT_DISK_MIB}`;
  if (!/^\d+(\.\d+)?$/.test(text)) throw misuse("CUDA_NODE_CACHE_SIZE", "a number of MiB", text);
  return Number(text) * 2 ** 20;
}
