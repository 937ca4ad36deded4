// Matrix products through cuBLASLt. It thinks in columns, so it is asked for the transpose: b's times a's.
import type * as CublasLt from "@cuda-node/bindings-13/cublaslt";
import { withContext } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { type Block, VECTOR_BYTES } from "../graph/block.ts";
import { type Gemm, type Matrices, startsOf } from "../graph/gemm.ts";
import type { Node, Product } from "../graph/node.ts";
import type { Engine } from "../record/engine.ts";
import { storedNode } from "../record/nodes.ts";
import { type LibraryCall, Place, withLibrary, workspaceBytes } from "./call.ts";
import { handleOf, loadLibrary } from "./load.ts";
import { matrixAddresses, matrixCount } from "./matrix-addresses.ts";
import { dataTypeOf, scalarOf } from "./types.ts";

type Lt = typeof CublasLt;

const MOST_PLANS = 4096;
/** A call with more multiplications than this keeps a GPU busy by itself. */
const LONG_CALL = 2 ** 32;
/** A grid's last side has no more blocks than this. */
const MOST_LISTED = 2 ** 16 - 1;
/** The first version that takes lists of addresses. */
const LISTS_FROM = 120900;

/** All that the choice of a kernel depends on. */
interface Problem {
  readonly gemm: Gemm;
  readonly tf32: boolean;
  /** In bytes, of the two inputs and the result. */
  readonly alignments: readonly number[];
  /** How many matrices one call is given by their addresses, or 0 if it is given strides. */
  readonly listed: number;
}

/** Descriptions on the host, which the library reads only during a call. */
interface Descriptors {
  readonly operation: CublasLt.cublasLtMatmulDesc_t;
  readonly layouts: readonly CublasLt.cublasLtMatrixLayout_t[];
}

interface Plan extends Descriptors {
  readonly algorithm: CublasLt.cublasLtMatmulAlgo_t;
}

/** `null` where the library has no kernel. */
const plansByEngine = new WeakMap<Engine, Map<string, Plan | null>>();
/** A product that has yet to run keeps its plan, even one that the cache has dropped. */
let forgotten: FinalizationRegistry<() => void> | undefined;

function isByRows({ across }: Matrices): boolean {
  return across === 1;
}

function layoutOf(lt: Lt, { gemm, listed }: Problem, rows: number, columns: number, matrices: Matrices) {
  const { type, count } = gemm;
  const layout = isByRows(matrices)
    ? lt.matrixLayoutCreate(dataTypeOf(type), columns, rows, matrices.down)
    : lt.matrixLayoutCreate(dataTypeOf(type), rows, columns, matrices.across);
  const { BATCH_COUNT, BATCH_MODE, STRIDED_BATCH_OFFSET } = lt.cublasLtMatrixLayoutAttribute_t;
  if (listed > 0) {
    lt.matrixLayoutSetAttribute(layout, BATCH_COUNT, listed);
    lt.matrixLayoutSetAttribute(layout, BATCH_MODE, lt.cublasLtBatchMode_t.POINTER_ARRAY);
  } else if (count > 1) {
    lt.matrixLayoutSetAttribute(layout, BATCH_COUNT, count);
    lt.matrixLayoutSetAttribute(layout, STRIDED_BATCH_OFFSET, matrices.next);
  }
  return layout;
}

function describe(lt: Lt, problem: Problem, hasBias: boolean): Descriptors {
  const { gemm, tf32 } = problem;
  const { type, m, k, n, a, b, next } = gemm;
  const { TRANSA, TRANSB, EPILOGUE } = lt.cublasLtMatmulDescAttributes_t;
  const { N, T } = lt.cublasOperation_t;
  const compute = type.real === "f64" ? "64F" : tf32 && type.real === "f32" ? "32F_FAST_TF32" : "32F";
  const scale = dataTypeOf(type.isSmallFloat ? TYPES.f32 : type);
  const operation = lt.matmulDescCreate(lt.cublasComputeType_t[`COMPUTE_${compute}`], scale);
  lt.matmulDescSetAttribute(operation, TRANSA, isByRows(b) ? N : T);
  lt.matmulDescSetAttribute(operation, TRANSB, isByRows(a) ? N : T);
  if (hasBias) lt.matmulDescSetAttribute(operation, EPILOGUE, lt.cublasLtEpilogue_t.BIAS);
  const result = layoutOf(lt, problem, m, n, { down: n, across: 1, next });
  return { operation, layouts: [layoutOf(lt, problem, k, n, b), layoutOf(lt, problem, m, k, a), result] };
}

function destroyer(lt: Lt, { operation, layouts }: Descriptors): () => void {
  return () => {
    lt.matmulDescDestroy(operation);
    for (const layout of layouts) lt.matrixLayoutDestroy(layout);
  };
}

/** The library's first choice, which depends on no timing. */
function createPlan(call: LibraryCall, problem: Problem, hasBias: boolean): Plan | null {
  const lt = loadLibrary<Lt>(call, "cublaslt");
  if (problem.listed > 0 && lt.getVersion() < LISTS_FROM) return null;
  const { gpu } = call.engine;
  const handle = handleOf(call, "cublaslt", lt);
  const descriptors = describe(lt, problem, hasBias);
  forgotten ??= new FinalizationRegistry((destroy) => destroy());
  const { operation, layouts } = descriptors;
  forgotten.register(layouts, destroyer(lt, { operation, layouts: [...layouts] }));
  const [ofA, ofB, ofResult] = problem.alignments;
  const { COMPUTE_TYPE, MASK } = lt.cublasLtReductionScheme_t;
  const wishes = {
    MAX_WORKSPACE_BYTES: workspaceBytes(gpu),
    // The other ways to split a long sum would round its parts to halves.
    REDUCTION_SCHEME_MASK: problem.gemm.type.isSmallFloat ? COMPUTE_TYPE : MASK,
    MIN_ALIGNMENT_A_BYTES: ofB,
    MIN_ALIGNMENT_B_BYTES: ofA,
    MIN_ALIGNMENT_C_BYTES: ofResult,
    MIN_ALIGNMENT_D_BYTES: ofResult,
  };
  const preference = lt.matmulPreferenceCreate();
  try {
    for (const [name, value] of Object.entries(wishes)) {
      const attribute = lt.cublasLtMatmulPreferenceAttributes_t[name as keyof typeof wishes];
      lt.matmulPreferenceSetAttribute(preference, attribute, value);
    }
    const [first, second, result] = layouts;
    const [best] = withContext(gpu, () =>
      lt.matmulAlgoGetHeuristic(handle, operation, first, second, result, result, preference, 1),
    );
    return best === undefined ? null : { operation, layouts, algorithm: best.algo };
  } catch (error) {
    if ((error as { code?: string }).code === "CUBLAS_STATUS_NOT_SUPPORTED") return null;
    throw error;
  } finally {
    lt.matmulPreferenceDestroy(preference);
  }
}

function planFor(engine: Engine, name: string, problem: Problem, hasBias: boolean): Plan | null {
  const { gemm, tf32, alignments, listed } = problem;
  const { type, m, k, n, count, a, b, next } = gemm;
  const key = `${type.id} ${m} ${k} ${n} ${count} ${a.down} ${a.across} ${a.next} ${b.down} ${b.across} ${b.next} ${next} ${alignments[0]} ${alignments[1]} ${alignments[2]} ${listed} ${tf32} ${hasBias}`;
  const plans = plansByEngine.get(engine) ?? new Map<string, Plan | null>();
  let plan = plans.get(key);
  if (plan !== undefined) return plan;
  plan = withLibrary(engine, name, (call) => createPlan(call, problem, hasBias));
  if (plans.size >= MOST_PLANS) plans.clear();
  plansByEngine.set(engine, plans.set(key, plan));
  return plan;
}

/** The bytes that every matrix of an input (0 or 1) or of the result (2) begins at a multiple of. */
function alignmentOf({ type, start, outer }: Gemm, which: number, isBlockAligned: boolean): number {
  let bits = (isBlockAligned ? VECTOR_BYTES : type.size) | ((start[which] % VECTOR_BYTES) * type.size);
  for (let i = 0; i < outer.length; i++) bits |= (outer[i].strides[which] % VECTOR_BYTES) * type.size;
  return bits & -bits;
}

/** How many matrices to list, so that one call does the work of several short ones. */
function worthListing(gemm: Gemm, alignments: readonly number[]): number {
  const { type, m, k, n, count, a, b, next } = gemm;
  if (gemm.outer.length === 0 || m * k * n * count > LONG_CALL || matrixCount(gemm) > MOST_LISTED) return 0;
  // The library cannot see the addresses, so it must be able to trust that they are all aligned.
  const isAligned =
    alignments.every((bytes) => bytes === VECTOR_BYTES) &&
    [a.next, b.next, next].every((stride) => (stride * type.size) % VECTOR_BYTES === 0);
  return isAligned ? matrixCount(gemm) : 0;
}

class LtProduct implements Product {
  readonly name: string;
  readonly length: number;
  readonly #engine: Engine;
  readonly #problem: Problem;
  readonly #plan: Plan;
  #biased: Plan | null = null;

  constructor(engine: Engine, name: string, problem: Problem, plan: Plan) {
    this.name = name;
    this.length = problem.gemm.k;
    this.#engine = engine;
    this.#problem = problem;
    this.#plan = plan;
  }

  /** With halves the library would add before it rounds the product, which two calls do not. */
  takesBias(length: number): boolean {
    const { type, n, count } = this.#problem.gemm;
    if (length !== n || count > 1 || type.kind !== "float" || type.isSmallFloat) return false;
    this.#biased = planFor(this.#engine, this.name, this.#problem, true);
    return this.#biased !== null;
  }

  run(inputs: readonly Node[], block: Block): void {
    withLibrary(this.#engine, this.name, (call) => this.#runIn(call, inputs, block));
  }

  #runIn(call: LibraryCall, inputs: readonly Node[], block: Block): void {
    const { gemm, listed } = this.#problem;
    const { type } = gemm;
    const reads = inputs.map((node) => new Place(node as Node<"stored">));
    const a = reads[0];
    const b = reads[1];
    const bias = reads.length > 2 ? reads[2] : undefined;
    const result = new Place(storedNode(type, 0, block));
    const list = listed > 0 ? matrixAddresses(call, gemm, a, b, result) : undefined;
    const { operation, layouts, algorithm } = bias === undefined ? this.#plan : (this.#biased as Plan);
    const lt = loadLibrary<Lt>(call, "cublaslt");
    const handle = handleOf(call, "cublaslt", lt);
    const workspace = call.workspace();
    call.enqueue(list === undefined ? reads : [...reads, list], [result], (stream) => {
      const multiply = (first: Place, second: Place, { address }: Place): void =>
        lt.matmul(
          handle,
          operation,
          scalarOf(type, 1),
          second.address,
          layouts[0],
          first.address,
          layouts[1],
          scalarOf(type, 0),
          address,
          layouts[2],
          address,
          layouts[2],
          algorithm,
          workspace.address,
          workspace.bytes,
          stream,
        );
      if (bias !== undefined)
        lt.matmulDescSetAttribute(operation, lt.cublasLtMatmulDescAttributes_t.BIAS_POINTER, bias.address);
      if (list !== undefined) multiply(list, list.plus(listed), list.plus(2 * listed));
      else
        for (const start of startsOf(gemm))
          multiply(a.plus(start[0]), b.plus(start[1]), result.plus(start[2]));
    });
  }
}

/** The product of matrices in these stored nodes, if the library has a kernel for it. */
export function libraryProduct(
  engine: Engine,
  name: string,
  gemm: Gemm,
  inputs: readonly Node<"stored">[],
  tf32: boolean,
): Product | undefined {
  const alignments = [
    alignmentOf(gemm, 0, inputs[0].detail.aligned),
    alignmentOf(gemm, 1, inputs[1].detail.aligned),
    alignmentOf(gemm, 2, true),
  ];
  for (let listed = worthListing(gemm, alignments); ; listed = 0) {
    const problem = { gemm, tf32, alignments, listed };
    const plan = planFor(engine, name, problem, false);
    if (plan !== null) return new LtProduct(engine, name, problem, plan);
    if (listed === 0) return undefined;
  }
}
