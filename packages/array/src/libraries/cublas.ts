import type * as Cublas from "@cuda-node/bindings-13/cublas";
import type { LibraryCall, Place } from "./call.ts";
import { handleOf, loadLibrary } from "./load.ts";
import { checkElements, scalarOf } from "./types.ts";

const TRSM = { f32: "strsm", f64: "dtrsm", c64: "ctrsm", c128: "ztrsm" } as const;

/** Replaces each `b` with the solution for a triangle of `a`. Both are in C's order. */
export function solveWithTriangles(
  call: LibraryCall,
  a: Place,
  { upper, unit }: { readonly upper: boolean; readonly unit: boolean },
  b: Place,
  [count, n, columns]: readonly number[],
): void {
  const lib = loadLibrary<typeof Cublas>(call, "cublas");
  checkElements(call, "cuBLAS", n, Math.max(n, columns));
  const handle = handleOf(call, "cublas", lib);
  const workspace = call.workspace();
  const { type } = a.node;
  const one = scalarOf(type, 1) as number;
  // cuBLAS sees the transposes, so the matrix is on the right and its other triangle counts.
  const form = [
    lib.cublasSideMode_t.RIGHT,
    lib.cublasFillMode_t[upper ? "LOWER" : "UPPER"],
    lib.cublasOperation_t.N,
    lib.cublasDiagType_t[unit ? "UNIT" : "NON_UNIT"],
  ] as const;
  call.enqueue([a], [b], (stream) => {
    lib.setStream(handle, stream);
    lib.setWorkspace(handle, workspace.address, workspace.bytes);
    for (let i = 0; i < count; i++)
      lib[TRSM[type.name as "f32"]](
        handle,
        ...form,
        columns,
        n,
        one,
        a.plus(i * n * n).address,
        n,
        b.plus(i * n * columns).address,
        columns,
      );
  });
}
