// cuSOLVER's routines on stacks of matrices. These lie column by column, and those that a routine is given are overwritten.
import type * as Cusolver from "@cuda-node/bindings-13/cusolver";
import { isCapturing, startOnThread, withContext } from "@cuda-node/core/extend";
import { type NumberType, TYPES } from "@cuda-node/kernels/internal";
import { awaited, type Steps } from "../run/task.ts";
import type { LibraryCall, Place } from "./call.ts";
import { handleOf, loadLibrary } from "./load.ts";
import { checkElements, dataTypeOf } from "./types.ts";

interface Sizes {
  readonly workspaceInBytesOnDevice: number;
  readonly workspaceInBytesOnHost: number;
}

/** The last arguments of a routine. */
type Work = [device: bigint, deviceBytes: number, host: Uint8Array, hostBytes: number, info: bigint];

type Handles = readonly [ReturnType<typeof Cusolver.create>, ReturnType<typeof Cusolver.createParams>];

type Routines = typeof Cusolver | typeof Cusolver.promises;

/** The launches for this many pivots take some milliseconds to make, and soon fill the driver's queue. */
const MOST_STEPS_IN_PLACE = 5000;

export class Solver {
  readonly #call: LibraryCall;
  readonly #lib: typeof Cusolver;
  readonly #handles: Handles;
  readonly #type: NumberType;
  readonly #count: number;
  readonly #m: number;
  readonly #n: number;

  /** For `count` matrices, of which the largest to be read or written has `m` rows and `n` columns. */
  constructor(call: LibraryCall, type: NumberType, count: number, m: number, n: number) {
    const lib = loadLibrary<typeof Cusolver>(call, "cusolver");
    checkElements(call, "cuSOLVER", m, n);
    const parameters = call.cached("cusolver parameters", () => ({
      handle: lib.createParams(),
      bytes: 0,
      release: lib.destroyParams,
    }));
    this.#handles = [handleOf(call, "cusolver", lib), parameters];
    this.#call = call;
    this.#lib = lib;
    this.#type = type;
    this.#count = count;
    this.#m = m;
    this.#n = n;
  }

  /** Gives the pivots. */
  lu(a: Place): Place {
    const [lib, [handle], m, n] = [this.#lib, this.#handles, this.#m, this.#n];
    const routine = `${this.#letter}getrf` as const;
    const pivots = this.#allocate(Math.min(m, n), TYPES.i32);
    this.#each(
      [a, pivots],
      () => this.#inElements(lib[`${routine}_bufferSize`](handle, m, n, null, m)),
      (api, [own], [matrix, swaps], [work, , , , info]) =>
        api[routine](own, m, n, matrix, m, work, swaps, info),
    );
    return pivots;
  }

  solve(lu: Place, pivots: Place, b: Place): Place {
    const [m, n, { N }] = [this.#m, this.#n, this.#lib.cublasOperation_t];
    const info = this.#call.allocate(TYPES.i32, 1);
    this.#run([lu, pivots], [b, info], m, (api, [own], i) => {
      const [factors, swaps, x] = [lu.plus(i * m * m), pivots.plus(i * m), b.plus(i * m * n)];
      return api[`${this.#letter}getrs`](
        own,
        N,
        m,
        n,
        factors.address,
        m,
        swaps.address,
        x.address,
        m,
        info.address,
      );
    });
    return b;
  }

  cholesky(a: Place) {
    const [lib, on, t, n] = [this.#lib, this.#handles, dataTypeOf(this.#type), this.#n];
    const { LOWER } = lib.cublasFillMode_t;
    const info = this.#each(
      [a],
      () => lib.xpotrf_bufferSize(...on, LOWER, n, t, null, n, t),
      (api, own, [matrix], work) => api.xpotrf(...own, LOWER, n, t, matrix, n, t, ...work),
    );
    return { lower: a, info };
  }

  /** Leaves R and the reflections in matrices of `n` columns, and gives the reflections' strengths. */
  reflect(a: Place, n: number): Place {
    const [lib, on, t, m] = [this.#lib, this.#handles, dataTypeOf(this.#type), this.#m];
    const strengths = this.#allocate(Math.min(m, n));
    this.#each(
      [a, strengths],
      () => lib.xgeqrf_bufferSize(...on, m, n, t, null, m, t, null, t),
      (api, own, [matrix, tau], work) => api.xgeqrf(...own, m, n, t, matrix, m, t, tau, t, ...work),
    );
    return strengths;
  }

  /** Turns `k` reflections, in matrices of `width` columns, into Q. */
  basis(q: Place, strengths: Place, width: number, k: number): Place {
    const [lib, [handle], m, { name, size }] = [this.#lib, this.#handles, this.#m, this.#type];
    const routine = ({ f32: "sorgqr", f64: "dorgqr", c64: "cungqr", c128: "zungqr" } as const)[name as "f32"];
    this.#each(
      [q, strengths],
      () => this.#inElements(lib[`${routine}_bufferSize`](handle, m, width, k, null, m, null)),
      (api, [own], [matrix, tau], [work, bytes, , , info]) =>
        api[routine](own, m, width, k, matrix, m, tau, work, bytes / size, info),
    );
    return q;
  }

  eigh(a: Place, withVectors: boolean) {
    const [lib, on, t, n, real] = [
      this.#lib,
      this.#handles,
      dataTypeOf(this.#type),
      this.#n,
      TYPES[this.#type.real],
    ];
    const job = [this.#job(withVectors), lib.cublasFillMode_t.LOWER] as const;
    const values = this.#allocate(n, real);
    const { info } = this.#eachOnThread(
      [a, values],
      () => lib.xsyevd_bufferSize(...on, ...job, n, t, null, n, dataTypeOf(real), null, t),
      (own, [matrix, w], work) =>
        lib.promises.xsyevd(...own, ...job, n, t, matrix, n, dataTypeOf(real), w, t, ...work),
    );
    return { values, vectors: a, info };
  }

  eig(a: Place, withVectors: boolean) {
    const [lib, on, t, n] = [this.#lib, this.#handles, dataTypeOf(this.#type), this.#n];
    const job = [this.#job(false), this.#job(withVectors)] as const;
    const complex = this.#type.real === "f32" ? TYPES.c64 : TYPES.c128;
    const [values, vectors, z] = [
      this.#allocate(n, complex),
      this.#allocate(withVectors ? n * n : 0),
      dataTypeOf(complex),
    ];
    const { info } = this.#eachOnThread(
      [a, values, vectors],
      () => lib.xgeev_bufferSize(...on, ...job, n, t, null, n, z, null, t, null, n, t, null, n, t),
      (own, [matrix, w, v], work) =>
        lib.promises.xgeev(...own, ...job, n, t, matrix, n, z, w, t, null, n, t, v, n, t, ...work),
    );
    return { values, vectors, info };
  }

  /**
   * The singular values by the polar method, for `m >= n`. U has `width` columns, which may be none. The method
   * changes a matrix that is nearly singular, and `changes` will say by how much. On some it gives up, and `info` fails.
   */
  polarSvd(a: Place, n: number, width: number) {
    const [lib, on, t, m, r] = [
      this.#lib,
      this.#handles,
      dataTypeOf(this.#type),
      this.#m,
      dataTypeOf(TYPES[this.#type.real]),
    ];
    const job = [this.#job(width > 0), width <= n ? 1 : 0] as const;
    // It works in U and V even when they are not wanted.
    const [values, u, v] = this.#singularPlaces(n, Math.max(width, n));
    const { info, results: changes } = this.#eachOnThread(
      [a, values, u, v],
      () => lib.xgesvdp_bufferSize(...on, ...job, m, n, t, null, m, r, null, t, null, m, t, null, n, t),
      (own, [matrix, s, left, right], work) =>
        lib.promises.xgesvdp(...own, ...job, m, n, t, matrix, m, r, s, t, left, m, t, right, n, t, ...work),
    );
    return { u, values, v, info, changes };
  }

  /** Likewise by the QR method, which is several times slower and changes nothing. */
  svd(a: Place, n: number, width: number) {
    const [lib, on, t, m, r] = [
      this.#lib,
      this.#handles,
      dataTypeOf(this.#type),
      this.#m,
      dataTypeOf(TYPES[this.#type.real]),
    ];
    const part = width === 0 ? "N" : width === n ? "S" : "A";
    const [values, u, vh] = this.#singularPlaces(n, width);
    const { info } = this.#eachOnThread(
      [a, values, u, vh],
      () => lib.xgesvd_bufferSize(...on, part, part, m, n, t, null, m, r, null, t, null, m, t, null, n, t),
      (own, [matrix, s, left, right], work) =>
        lib.promises.xgesvd(
          ...own,
          part,
          part,
          m,
          n,
          t,
          matrix,
          m,
          r,
          s,
          t,
          left,
          m,
          t,
          right,
          n,
          t,
          ...work,
        ),
    );
    return { u, values, vh, info };
  }

  #singularPlaces(n: number, width: number): Place[] {
    return [
      this.#allocate(n, TYPES[this.#type.real]),
      this.#allocate(this.#m * width),
      this.#allocate(n * Math.min(width, n)),
    ];
  }

  /** The routines that iterate wait for the device between their steps, which a graph cannot do. */
  refuseInCapture(): void {
    if (isCapturing())
      throw new TypeError(
        `${this.#call.name} of these matrices cannot be captured, since cuSOLVER waits for the device.`,
      );
  }

  #job(withVectors: boolean) {
    return this.#lib.cusolverEigMode_t[withVectors ? "VECTOR" : "NOVECTOR"];
  }

  get #letter(): "s" | "d" | "c" | "z" {
    return ({ f32: "s", f64: "d", c64: "c", c128: "z" } as const)[this.#type.name as "f32"];
  }

  #inElements(count: number): Sizes {
    return { workspaceInBytesOnDevice: count * this.#type.size, workspaceInBytesOnHost: 0 };
  }

  #allocate(each: number, type = this.#type): Place {
    return this.#call.allocate(type, this.#count * each);
  }

  /** Runs a routine on each matrix's share of the places, and gives its `info`. */
  #each(
    places: readonly Place[],
    measure: () => Sizes,
    routine: (api: Routines, handles: Handles, addresses: bigint[], work: Work) => unknown,
  ): Place {
    const { info, writes, share } = this.#prepare(places, measure);
    this.#run([], writes, Math.min(this.#m, this.#n), (api, handles, i) =>
      routine(api, handles, ...share(i)),
    );
    return info;
  }

  /** The same for a routine that iterates. `results` is filled as the calls end. */
  #eachOnThread<Result>(
    places: readonly Place[],
    measure: () => Sizes,
    routine: (handles: Handles, addresses: bigint[], work: Work) => Promise<Result>,
  ) {
    this.refuseInCapture();
    const { info, writes, share } = this.#prepare(places, measure);
    return { info, results: this.#runOnThread([], writes, (handles, i) => routine(handles, ...share(i))) };
  }

  #run(
    reads: readonly Place[],
    writes: readonly Place[],
    steps: number,
    routine: (api: Routines, handles: Handles, matrix: number) => unknown,
  ): void {
    const lib = this.#lib;
    if (this.#count * steps > MOST_STEPS_IN_PLACE && !isCapturing()) {
      this.#runOnThread(reads, writes, (handles, i) => routine(lib.promises, handles, i) as Promise<void>);
      return;
    }
    this.#call.enqueue(reads, writes, (stream) => {
      lib.setStream(this.#handles[0], stream);
      for (let i = 0; i < this.#count; i++) routine(lib, this.#handles, i);
    });
  }

  #runOnThread<Result>(
    reads: readonly Place[],
    writes: readonly Place[],
    routine: (handles: Handles, matrix: number) => Promise<Result>,
  ): Result[] {
    const [call, lib, count] = [this.#call, this.#lib, this.#count];
    // This thread goes on asking the usual handle for sizes meanwhile.
    const handles = [handleOf(call, "cusolver on a thread", lib), this.#handles[1]] as const;
    const results: Result[] = [];
    call.enqueueInSteps(reads, writes, function* (stream): Steps {
      lib.setStream(handles[0], stream);
      for (let i = 0; i < count; i++)
        results.push(yield* awaited(startOnThread(call.engine.gpu, () => routine(handles, i))));
    });
    return results;
  }

  #prepare(places: readonly Place[], measure: () => Sizes) {
    const { workspaceInBytesOnDevice: bytes, workspaceInBytesOnHost: hostBytes } = this.#measured(measure);
    const [work, info] = [this.#call.scratch(bytes), this.#allocate(1, TYPES.i32)];
    const host = new Uint8Array(hostBytes);
    const share = (i: number): [addresses: bigint[], work: Work] => [
      places.map((place) => place.plus((i * place.node.size) / this.#count).address),
      [work.address, bytes, host, hostBytes, info.plus(i).address],
    ];
    return { info, writes: [...places, work, info], share };
  }

  #measured(measure: () => Sizes): Sizes {
    const tooLarge = (cause?: unknown): RangeError =>
      new RangeError(`${this.#call.name}: a matrix of ${this.#m}×${this.#n} is too large for cuSOLVER.`, {
        cause,
      });
    try {
      const sizes = withContext(this.#call.engine.gpu, measure);
      if (sizes.workspaceInBytesOnDevice >= 0) return sizes;
    } catch (error) {
      throw (error as { code?: string }).code === "CUSOLVER_STATUS_INVALID_VALUE" ? tooLarge(error) : error;
    }
    throw tooLarge();
  }
}
