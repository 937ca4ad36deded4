import type * as Cufft from "@cuda-node/bindings-13/cufft";
import type { NumberType } from "@cuda-node/kernels/internal";
import type { Made } from "./cache.ts";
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

interface Plan {
  readonly plan: ReturnType<typeof Cufft.create>;
  readonly workBytes: number;
}

/** How many numbers a plan keeps for an axis. With a prime factor past 127, it has two tables of a padded length. */
function keptFor(size: number): number {
  let rest = size;
  for (let factor = 2; factor <= 127; factor++) while (rest % factor === 0) rest /= factor;
  return rest === 1 ? size : 2 * 2 ** Math.ceil(Math.log2(2 * size));
}

function makePlan(
  lib: typeof Cufft,
  name: string,
  layout: Layout,
  from: NumberType,
  to: NumberType,
): Made<Plan> {
  const { sizes, count, isInterleaved } = layout;
  const complex = from.kind === "complex" ? from : to;
  const spacing = [isInterleaved ? sizes : null, isInterleaved ? count : 1, 1] as const;
  const plan = lib.create();
  try {
    // Work areas come from the pool for each call, so that a kept plan holds none.
    lib.setAutoAllocation(plan, 0);
    const workBytes = lib.xtMakePlanMany(
      plan,
      sizes,
      ...spacing,
      dataTypeOf(from),
      ...spacing,
      dataTypeOf(to),
      count,
      dataTypeOf(complex),
    );
    const bytes = sizes.reduce((sum, size) => sum + keptFor(size), 0) * complex.size;
    return {
      handle: { plan, workBytes },
      bytes,
      release: () => lib.destroy(plan),
      destructor: [lib.functionAddress("destroy"), BigInt(plan)],
    };
  } catch (error) {
    lib.destroy(plan);
    if (!/INVALID_SIZE|NOT_SUPPORTED/.test((error as { code?: string }).code ?? "")) throw error;
    throw new RangeError(`${name}: cuFFT cannot plan ${count} transforms of ${sizes.join("×")} points.`, {
      cause: error,
    });
  }
}

/** It does not scale. Both places are aligned as a complex number is, and an input is overwritten if the output is real. */
export function transformWithCufft(
  call: LibraryCall,
  layout: Layout,
  input: Place,
  output: Place,
  isInverse: boolean,
): void {
  const lib = loadLibrary<typeof Cufft>(call, "cufft");
  const [from, to] = [input.node.type, output.node.type];
  const key = `cufft ${from.name} ${to.name} ${layout.sizes} ${layout.count} ${layout.isInterleaved}`;
  const { plan, workBytes } = call.cached(key, () => makePlan(lib, call.name, layout, from, to));
  const work = workBytes > 0 ? call.scratch(workBytes) : undefined;
  const writes = to.kind === "complex" ? [output] : [output, input];
  if (work !== undefined) writes.push(work);
  call.enqueue([input], writes, (stream) => {
    lib.setStream(plan, stream);
    if (work !== undefined) lib.setWorkArea(plan, work.address);
    lib.xtExec(plan, input.address, output.address, isInverse ? lib.CUFFT_INVERSE : lib.CUFFT_FORWARD);
  });
}
