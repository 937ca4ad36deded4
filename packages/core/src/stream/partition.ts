import type { Handle } from "@cuda-node/native";
import { requireFeature } from "../backend/features.ts";
import { checkInteger, checkList } from "../base/options.ts";
import type { Context } from "../queue/context.ts";
import { Resource } from "../queue/resource.ts";
import { createStream, type StreamOptions } from "./create.ts";
import type { Stream } from "./stream.ts";

type GreenContext = Handle<"CUgreenCtx_st">;

/**
 * Some of a device's multiprocessors, which the driver calls a green context. Kernels on its streams run
 * only there. Buffers and modules are the device's, and work in every partition.
 *
 * ```ts
 * const [urgent, bulk] = gpu.partition([16, "rest"]);
 * using stream = urgent.createStream();
 * ```
 */
export class Partition {
  /** How many it has: the number asked for, rounded up to what the hardware can split off. */
  readonly multiprocessors: number;
  readonly #handle: GreenContext;
  readonly #resource: Resource;

  /** @internal */
  constructor(context: Context, handle: GreenContext, multiprocessors: number) {
    this.multiprocessors = multiprocessors;
    this.#handle = handle;
    this.#resource = Resource.owning(context, "greenCtxDestroy", handle, { offLoop: true }).closeWith(this);
  }

  /** The driver's `CUgreenCtx`. */
  get handle(): GreenContext {
    if (this.closed) throw new TypeError("The partition is closed.");
    return this.#handle;
  }

  get closed(): boolean {
    return this.#resource.closed;
  }

  createStream(options?: StreamOptions): Stream {
    const resource = this.#resource;
    const { driver } = resource.context;
    return createStream(resource.context, options, {
      resource,
      create: (flags, priority) => driver.greenCtxStreamCreate(this.handle, flags, priority),
    });
  }

  /** Its streams keep working until they are closed. */
  close(): void {
    this.#resource.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export function partition(context: Context, sizes: readonly (number | "rest")[]): Partition[] {
  const total = context.attribute("MULTIPROCESSOR_COUNT");
  const wanted = checkList("partition", sizes, (subject, size) =>
    size === "rest" ? size : checkInteger(subject, size, 1, total),
  );
  if (wanted.slice(0, -1).includes("rest"))
    throw new TypeError('partition: only the last part can be "rest".');
  requireFeature(context.port, "Green contexts");
  const { driver, device } = context;

  // Parts are disjoint only when they come from one split, so they are built from its smallest groups.
  const whole = driver.deviceGetDevResource(device, driver.CUdevResourceType.SM);
  const { result: groups, remainder } = driver.devSmResourceSplitByCount(total, whole, 0, 1);
  const sizeOf = (group: typeof whole): number => group.sm?.smCount ?? 0;
  const step = sizeOf(groups[0]);
  const parts = wanted.map((size) => {
    const part =
      size === "rest"
        ? [...groups.splice(0), remainder].filter(sizeOf)
        : groups.splice(0, Math.ceil(size / step));
    const count = part.reduce((sum, group) => sum + sizeOf(group), 0);
    if (count >= (size === "rest" ? 1 : size)) return { part, count };
    throw new RangeError(
      `partition: [${wanted.join(", ")}] does not fit in ${total} multiprocessors, taken ${step} at a time.`,
    );
  });
  return parts.map(({ part, count }) => {
    const handle = driver.greenCtxCreate(
      driver.devResourceGenerateDesc(part),
      device,
      driver.CUgreenCtxCreate_flags.DEFAULT_STREAM,
    );
    return new Partition(context, handle, count);
  });
}
