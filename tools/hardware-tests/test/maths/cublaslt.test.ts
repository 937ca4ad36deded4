import type * as CublasLt from "@cuda-node/bindings-13/cublaslt";
import { expect, test } from "vitest";
import { noted } from "../../src/bindings.ts";
import { describeLibrary, unlessNewer } from "../../src/maths/families.ts";
import { map, N, product, samples, scale, sum, transpose, vector, zeros } from "../../src/maths/matrices.ts";
import {
  DATA_TYPES,
  expectNear,
  isComplex,
  type Kind,
  owned,
  realKind,
  room,
  Stored,
} from "../../src/maths/storage.ts";

const lt = noted<typeof CublasLt>("cublaslt");
const { cublasLtMatmulDescAttributes_t: Operation, cublasLtPointerMode_t: Mode } = lt;
const { COMPUTE_32F, COMPUTE_64F } = lt.cublasComputeType_t;
const WORKSPACE = 4 << 20;

/** A product of square matrices, whose factors are floats if its entries have 16 bits. */
function productIn(kind: Kind) {
  const factor: Kind = /[hb]/.test(kind) ? "s" : kind;
  const handle = owned(lt.create(), lt.destroy);
  const compute = realKind(kind) === "d" ? COMPUTE_64F : COMPUTE_32F;
  const operation = owned(lt.matmulDescCreate(compute, DATA_TYPES[factor]), lt.matmulDescDestroy);
  const layout = owned(lt.matrixLayoutCreate(DATA_TYPES[kind], N, N, N), lt.matrixLayoutDestroy);
  const { A, B, C } = samples(isComplex(kind));
  type Factor = Parameters<typeof lt.matmul>[2];
  function run(alpha: Factor, beta: Factor, algo: CublasLt.cublasLtMatmulAlgo_t | null = null) {
    const [a, b, c, d] = [A, B, C, zeros()].map((values) => new Stored(values, kind));
    lt.matmul(
      handle,
      operation,
      alpha,
      a.address,
      layout,
      b.address,
      layout,
      beta,
      c.address,
      layout,
      d.address,
      layout,
      algo,
      room(WORKSPACE),
      WORKSPACE,
      null,
    );
    return d.read();
  }
  const problem = [handle, operation, layout, layout, layout, layout] as const;
  return { handle, operation, layout, problem, factor, run, AB: product(A, B), A, C };
}

describeLibrary("cublaslt", ["logger.*", ".*Init_internal", "groupedMatrixLayoutCreate"], () => {
  test.each<Kind>(["s", "d", "c", "z", "h", "b"])(
    "matmul in %s takes its factors from either side",
    (kind) => {
      const { operation, factor, run, AB, C } = productIn(kind);
      const alpha = isComplex(kind) ? { x: 2, y: 0.5 } : 2;
      const wanted = sum(scale(alpha, AB), scale(-1, C));
      expectNear(run(alpha, -1), wanted, kind);
      lt.matmulDescSetAttribute(operation, Operation.POINTER_MODE, Mode.DEVICE);
      expectNear(
        run(new Stored(vector(alpha), factor).address, new Stored(vector(-1), factor).address),
        wanted,
        kind,
      );
      expect(() => run(alpha, -1)).toThrow("matmul: alpha needs an address");
    },
  );

  test("a bias and an activation follow the product", () => {
    const { operation, run, AB } = productIn("s");
    lt.matmulDescSetAttribute(operation, Operation.EPILOGUE, lt.cublasLtEpilogue_t.RELU_BIAS);
    lt.matmulDescSetAttribute(
      operation,
      Operation.BIAS_POINTER,
      new Stored(vector(0, 0.25, 0.5, 0.75), "s").address,
    );
    expectNear(
      run(1, 0),
      map(AB, ({ x }, row) => Math.max(0, x + row / 4)),
      "s",
    );
  });

  test("each algorithm that the heuristic offers gives the product", async (context) => {
    const { problem, run, AB } = productIn("s");
    const preference = owned(lt.matmulPreferenceCreate(), lt.matmulPreferenceDestroy);
    lt.matmulPreferenceSetAttribute(
      preference,
      lt.cublasLtMatmulPreferenceAttributes_t.MAX_WORKSPACE_BYTES,
      WORKSPACE,
    );
    const offered = lt.matmulAlgoGetHeuristic(...problem, preference, 3);
    expect(offered).not.toEqual([]);
    expect(await lt.promises.matmulAlgoGetHeuristic(...problem, preference, 3)).toHaveLength(offered.length);
    for (const { algo, workspaceSize } of offered) {
      expect(lt.matmulAlgoCheck(...problem, algo).workspaceSize).toBe(workspaceSize);
      expectNear(run(1, 0, algo), AB, "s");
    }
    if (!("matmulAlgoCheckForStream" in lt) || lt.getVersion() < lt.HEADER_VERSION) return;
    unlessNewer(context, () => {
      const [{ algo }] = lt.matmulAlgoGetHeuristicForStream(...problem, preference, 1, null);
      expect(lt.matmulAlgoCheckForStream(...problem, algo, null).state).toBe(0);
    });
  });

  test("an algorithm tells its capabilities, and takes a configuration", () => {
    const { cublasLtMatmulAlgoCapAttributes_t: Can, cublasLtMatmulAlgoConfigAttributes_t: Config } = lt;
    const types = [productIn("s").handle, COMPUTE_32F, 0, 0, 0, 0, 0] as const;
    const ids = lt.matmulAlgoGetIds(...types, 100);
    const algos = ids.map((id) => lt.matmulAlgoInit(...types, id));
    expect(algos.map((algo) => lt.matmulAlgoConfigGetAttribute(algo, Config.ID))).toEqual(ids);
    const tiled = algos.find((algo) => lt.matmulAlgoCapGetAttribute(algo, Can.TILE_IDS).length > 1) as never;
    const [, tile] = lt.matmulAlgoCapGetAttribute(tiled, Can.TILE_IDS);
    const changed = lt.matmulAlgoConfigSetAttribute(tiled, Config.TILE_ID, tile);
    expect(lt.matmulAlgoConfigGetAttribute(changed, Config.TILE_ID)).toBe(tile);
    for (const attribute of Object.values(Config))
      expect(lt.matmulAlgoConfigGetAttribute(changed, attribute)).toBeTypeOf("number");
    for (const attribute of Object.values(Can).filter((number) => number <= Can.MIN_ALIGNMENT_D_BYTES))
      expect(() => lt.matmulAlgoCapGetAttribute(changed, attribute), `${attribute}`).not.toThrow();
  });

  test("a transform scales, transposes and adds", () => {
    const { handle, layout, A, C } = productIn("d");
    const transform = owned(lt.matrixTransformDescCreate(DATA_TYPES.d), lt.matrixTransformDescDestroy);
    const { TRANSA } = lt.cublasLtMatrixTransformDescAttributes_t;
    lt.matrixTransformDescSetAttribute(transform, TRANSA, lt.cublasOperation_t.T);
    const [a, b, c] = [A, C, zeros()].map((values) => new Stored(values, "d"));
    lt.matrixTransform(
      handle,
      transform,
      0.1,
      a.address,
      layout,
      3,
      b.address,
      layout,
      c.address,
      layout,
      null,
    );
    expectNear(c.read(), sum(scale(0.1, transpose(A)), scale(3, C)), "d");
  });

  // The library refuses an attribute whose size is not its own.
  test.for([
    ["matmulDesc", lt.cublasLtMatmulDescAttributes_t, [COMPUTE_32F, 0]],
    ["matrixLayout", lt.cublasLtMatrixLayoutAttribute_t, [0, 2, 3, 4]],
    ["matmulPreference", lt.cublasLtMatmulPreferenceAttributes_t, []],
    ["matrixTransformDesc", lt.cublasLtMatrixTransformDescAttributes_t, [0]],
    ["emulationDesc", lt.cublasLtEmulationDescAttributes_t, []],
  ] as const)("each attribute of a %s can be set to what it is", ([kind, attributes, inputs], context) => {
    context.skip(attributes === undefined, "CUDA 12 has none");
    const call = (verb: string, ...values: unknown[]) =>
      (lt[`${kind}${verb}` as "create"] as (...values: unknown[]) => unknown)(...values);
    unlessNewer(context, () => {
      const made = owned(call("Create", ...inputs), (descriptor) => call("Destroy", descriptor));
      const refused = Object.entries(attributes).filter(([, attribute]) => {
        try {
          return call("SetAttribute", made, attribute, call("GetAttribute", made, attribute));
        } catch {
          return true;
        }
      });
      const newer =
        lt.getVersion() < lt.HEADER_VERSION
          ? /GROUPED|A_EQUALS_B|EMULATION_DESCRIPTOR|^(ALPHA|BETA)_BATCH|INVARIANCE/
          : /^$/;
      expect(refused.filter(([name]) => !newer.test(name))).toEqual([]);
    });
  });

  test("it knows its version, its statuses and its cache", () => {
    const [major, minor, patch] = [0, 1, 2].map((part) => lt.getProperty(part));
    expect(lt.getVersion()).toBe(10000 * major + 100 * minor + patch);
    expect(Math.floor(lt.getCudartVersion() / 1000)).toBe(major);
    expect([lt.getStatusName(7), lt.getStatusString(0)]).toEqual(["CUBLAS_STATUS_INVALID_VALUE", "success"]);
    lt.heuristicsCacheSetCapacity(128);
    expect(lt.heuristicsCacheGetCapacity()).toBe(128);
  });
});
