import type * as Cufft from "@cuda-node/bindings-13/cufft";
import type { Device, Stream } from "@cuda-node/core";
import { destroyAfterWorker, startOnThread, withRoom } from "@cuda-node/core/extend";
import type { NumberType } from "@cuda-node/kernels/internal";
import { awaited, type Steps } from "../run/task.ts";
import { type Made, mayLackMemory } from "./cache.ts";
import type { LibraryCall, Place } from "./call.ts";
import { loadLibrary } from "./load.ts";
import { dataTypeOf } from "./types.ts";

/** Transforms over up to three neighbouring axes. */
export interface Layout {
  /** The number of points along each. */
  readonly sizes: readonly number[];
  readonly count: number;
  /** Whether the axes that are not transformed come after these, and not before. Only for complex to complex. */
  readonly isInterleaved: boolean;
}

type Lib = typeof Cufft;

/** What any plan keeps, for its kernels. */
const LEAST_BYTES = 2 << 20;

/** For such a length, planning works out two tables of a padded length on the GPU, and waits for them. */
function hasLargeFactor(size: number): boolean {
  let rest = size;
  for (let factor = 2; factor <= 127; factor++) while (rest % factor === 0) rest /= factor;
  return rest > 1;
}

/** How many numbers a plan keeps for an axis. */
function keptFor(size: number): number {
  return hasLargeFactor(size) ? 2 * 2 ** Math.ceil(Math.log2(2 * size)) : size;
}

/** One that cuFFT makes on another thread, since that can take a second. */
class Plan {
  handle: ReturnType<typeof Cufft.create> = -1;
  /** Unknown until it has been made. */
  workBytes: number | undefined;
  destroy = (): void => {};

  *make(call: LibraryCall, lib: Lib, layout: Layout, from: NumberType, to: NumberType): Steps {
    if (this.workBytes !== undefined) return;
    const { gpu } = call.engine;
    const { sizes, count, isInterleaved } = layout;
    const spacing = [isInterleaved ? sizes : null, isInterleaved ? count : 1, 1] as const;
    const [input, output] = [dataTypeOf(from), dataTypeOf(to)];
    const inner = from.kind === "complex" ? input : output;
    const form = [sizes, ...spacing, input, ...spacing, output, count, inner] as const;
    try {
      try {
        this.workBytes = yield* awaited(
          startOnThread(gpu, () => lib.promises.xtMakePlanMany(this.#renew(gpu, lib), ...form)),
        );
      } catch (error) {
        if (!mayLackMemory(error)) throw error;
        this.workBytes = withRoom(
          gpu,
          () => lib.xtMakePlanMany(this.#renew(gpu, lib), ...form),
          mayLackMemory,
        );
      }
    } catch (error) {
      if (!/INVALID_SIZE|NOT_SUPPORTED/.test((error as { code?: string }).code ?? "")) throw error;
      throw new RangeError(
        `${call.name}: cuFFT cannot plan ${count} transforms of ${sizes.join("×")} points.`,
        { cause: error },
      );
    }
  }

  /** A handle can be planned only once, even if that fails. */
  #renew(gpu: Device, lib: Lib): Plan["handle"] {
    this.destroy();
    const handle = lib.create();
    const cancel = destroyAfterWorker(gpu, lib.functionAddress("destroy"), BigInt(handle));
    this.handle = handle;
    this.destroy = () => {
      this.destroy = () => {};
      cancel();
      lib.destroy(handle);
    };
    // Work areas come from the pool for each call, so that a kept plan holds none.
    lib.setAutoAllocation(handle, 0);
    return handle;
  }
}

/** A real transform of odd length keeps twice as much as a complex one. */
function unplanned({ sizes }: Layout, from: NumberType, to: NumberType): Made<Plan> {
  const numbers = sizes.reduce((sum, size) => sum + keptFor(size), 0);
  const isOddAndReal = from !== to && sizes[sizes.length - 1] % 2 === 1;
  const bytes = LEAST_BYTES + numbers * Math.max(from.size, to.size) * (isOddAndReal ? 2 : 1);
  return { handle: new Plan(), bytes, release: (plan) => plan.destroy() };
}

/** It does not scale. Both places are aligned as a complex number is, and an input is overwritten if the output is real. */
export function transformWithCufft(
  call: LibraryCall,
  layout: Layout,
  input: Place,
  output: Place,
  isInverse: boolean,
): void {
  const lib = loadLibrary<Lib>(call, "cufft");
  const [from, to] = [input.node.type, output.node.type];
  const key = `cufft ${from.name} ${to.name} ${layout.sizes} ${layout.count} ${layout.isInterleaved}`;
  const plan = call.cached(key, () => unplanned(layout, from, to));
  if (plan.workBytes === undefined) {
    if (call.engine.capture !== undefined && layout.sizes.some(hasLargeFactor))
      throw new TypeError(
        `${call.name}: cuFFT waits for the GPU to plan ${layout.sizes.join("×")} points, so the first such transform cannot be captured. Run it once before the capture.`,
      );
    call.inSteps([output], plan.make(call, lib, layout, from, to));
  }
  const transform = (stream: Stream["handle"], work?: { readonly address: bigint }): void => {
    lib.setStream(plan.handle, stream);
    if (work !== undefined) lib.setWorkArea(plan.handle, work.address);
    lib.xtExec(plan.handle, input.address, output.address, isInverse ? lib.CUFFT_INVERSE : lib.CUFFT_FORWARD);
  };
  const work = plan.workBytes ? call.scratch(plan.workBytes) : undefined;
  const writes = to.kind === "complex" ? [output] : [output, input];
  if (work !== undefined) writes.push(work);
  call.enqueue([input], writes, (stream) => {
    if (work !== undefined || !plan.workBytes) return transform(stream, work);
    const { gpu } = call.engine;
    using late = gpu.allocUnsafe("u8", plan.workBytes);
    gpu.stream.enqueue({ name: call.name, writes: [late] }, () => transform(stream, late));
  });
}
