// Matrix products through cuBLASLt. It thinks in columns, so it is asked for the transpose: b's times a's.
import type * as CublasLt from "@cuda-node/bindings-13/cublaslt";
import { withContext } from "@cuda-node/core/extend";
import { TYPES } from "@cuda-node/kernels/internal";
import { type Block, VECTOR_BYTES } from "../graph/block.ts";
import type { Gemm, Matrices } from "../graph/gemm.ts";
import type { Node, Product } from "../graph/node.ts";
import type { Engine } from "../record/engine.ts";
import { storedNode } from "../record/nodes.ts";
import { type LibraryCall, Place, withLibrary, workspaceBytes } from "./call.ts";
import { handleOf, loadLibrary } from "./load.ts";
import { dataTypeOf, scalarOf } from "./types.ts";

type Lt = typeof CublasLt;

const MOST_PLANS = 4096;

/** All that the choice of a kernel depends on. */
interface Problem {
  readonly gemm: Gemm;
  readonly tf32: boolean;
  /** In bytes, of the two inputs and the result. */
  readonly alignments: readonly number[];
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

function layoutOf(lt: Lt, { type, count }: Gemm, rows: number, columns: number, matrices: Matrices) {
  const layout = isByRows(matrices)
    ? lt.matrixLayoutCreate(dataTypeOf(type), columns, rows, matrices.down)
    : lt.matrixLayoutCreate(dataTypeOf(type), rows, columns, matrices.across);
  if (count > 1) {
    const { BATCH_COUNT, STRIDED_BATCH_OFFSET } = lt.cublasLtMatrixLayoutAttribute_t;
    lt.matrixLayoutSetAttribute(layout, BATCH_COUNT, count);
    lt.matrixLayoutSetAttribute(layout, STRIDED_BATCH_OFFSET, matrices.next);
  }
  return layout;
}

function describe(lt: Lt, { gemm, tf32 }: Problem, hasBias: boolean): Descriptors {
  const { type, m, k, n, a, b, next } = gemm;
  const { TRANSA, TRANSB, EPILOGUE } = lt.cublasLtMatmulDescAttributes_t;
  const { N, T } = lt.cublasOperation_t;
  const compute = type.real === "f64" ? "64F" : tf32 && type.real === "f32" ? "32F_FAST_TF32" : "32F";
  const scale = dataTypeOf(type.isSmallFloat ? TYPES.f32 : type);
  const operation = lt.matmulDescCreate(lt.cublasComputeType_t[`COMPUTE_${compute}`], scale);
  lt.matmulDescSetAttribute(operation, TRANSA, isByRows(b) ? N : T);
  lt.matmulDescSetAttribute(operation, TRANSB, isByRows(a) ? N : T);
  if (hasBias) lt.matmulDescSetAttribute(operation, EPILOGUE, lt.cublasLtEpilogue_t.BIAS);
  const result = layoutOf(lt, gemm, m, n, { down: n, across: 1, next });
  return { operation, layouts: [layoutOf(lt, gemm, k, n, b), layoutOf(lt, gemm, m, k, a), result] };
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
  const { gemm, tf32, alignments } = problem;
  const { type, m, k, n, count, a, b, next } = gemm;
  const key = `${type.id} ${m} ${k} ${n} ${count} ${a.down} ${a.across} ${a.next} ${b.down} ${b.across} ${b.next} ${next} ${alignments[0]} ${alignments[1]} ${alignments[2]} ${tf32} ${hasBias}`;
  const plans = plansByEngine.get(engine) ?? new Map<string, Plan | null>();
  let plan = plans.get(key);
  if (plan !== undefined) return plan;
  plan = withLibrary(engine, name, (call) => createPlan(call, problem, hasBias));
  if (plans.size >= MOST_PLANS) plans.clear();
  plansByEngine.set(engine, plans.set(key, plan));
  return plan;
}

/** The bytes that every matrix of an input (0 or 1) or of the result (2) begins at a multiple of. */
function alignmentOf({ type, starts }: Gemm, which: number, isBlockAligned: boolean): number {
  let bits = isBlockAligned ? VECTOR_BYTES : type.size;
  for (let i = 0; i < starts.length; i++) bits |= (starts[i][which] % VECTOR_BYTES) * type.size;
  return bits & -bits;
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
    const { type, starts } = this.#problem.gemm;
    const reads = inputs.map((node) => new Place(node as Node<"stored">));
    const [a, b, bias] = reads;
    const result = new Place(storedNode(type, 0, block));
    const { operation, layouts, algorithm } = bias === undefined ? this.#plan : (this.#biased as Plan);
    const [one, zero] = [scalarOf(type, 1), scalarOf(type, 0)];
    withLibrary(this.#engine, this.name, (call) => {
      const lt = loadLibrary<Lt>(call, "cublaslt");
      const handle = handleOf(call, "cublaslt", lt);
      const workspace = call.workspace();
      call.enqueue(reads, [result], (stream) => {
        if (bias !== undefined)
          lt.matmulDescSetAttribute(operation, lt.cublasLtMatmulDescAttributes_t.BIAS_POINTER, bias.address);
        for (const start of starts) {
          const to = result.plus(start[2]).address;
          lt.matmul(
            handle,
            operation,
            one,
            b.plus(start[1]).address,
            layouts[0],
            a.plus(start[0]).address,
            layouts[1],
            zero,
            to,
            layouts[2],
            to,
            layouts[2],
            algorithm,
            workspace.address,
            workspace.bytes,
            stream,
          );
        }
      });
    });
  }
}

/** The product of matrices in these stored nodes, if the library has a kernel for it. */
export function libraryProduct(
  engine: Engine,
  name: string,
  gemm: Gemm,
  [a, b]: readonly Node<"stored">[],
  tf32: boolean,
): Product | undefined {
  const alignments = [
    alignmentOf(gemm, 0, a.detail.aligned),
    alignmentOf(gemm, 1, b.detail.aligned),
    alignmentOf(gemm, 2, true),
  ];
  const problem = { gemm, tf32, alignments };
  const plan = planFor(engine, name, problem, false);
  return plan === null ? undefined : new LtProduct(engine, name, problem, plan);
}
