import type * as Cusolver from "@cuda-node/bindings-13/cusolver";
import { expect, test } from "vitest";
import { noted } from "../../src/bindings.ts";
import { newStream } from "../../src/gpu.ts";
import { describeLibrary, Suite, type Trial, Typed } from "../../src/maths/families.ts";
import {
  adjoint,
  diagonal,
  firstColumns,
  IDENTITY,
  lower,
  type Matrix,
  map,
  matrix,
  mirrored,
  N,
  product,
  samples,
  scale,
  sum,
  upper,
  vector,
  zeros,
} from "../../src/maths/matrices.ts";
import {
  BATCH,
  DATA_TYPES,
  expectNear,
  isComplex,
  owned,
  realKind,
  room,
  Stored,
} from "../../src/maths/storage.ts";

const cusolver = noted<typeof Cusolver>("cusolver");

let handle: Cusolver.cusolverDnHandle_t;
const UNSET = vector(9);
const PIVOTS = vector(1, 2, 3, 4);

const suite = new Suite("cusolver", {
  start() {
    handle ??= cusolver.create();
    const params = owned(cusolver.createParams(), cusolver.destroyParams);
    const pivots = { ipiv: PIVOTS, devIpiv: PIVOTS, dipiv: PIVOTS };
    return { handle, params, ...pivots, info: UNSET, devInfo: UNSET, infoArray: UNSET, jobz: 1, itype: 1 };
  },
});

/** Runs a function whose status on the device must then be zero. */
function solve(t: Trial, given: Record<string, unknown>, name?: string) {
  const found = t.run(given, name);
  t.near(found.info ?? found.devInfo ?? found.infoArray, vector(0));
  return found;
}

const real = (t: Trial, length = N) => new Typed(realKind(t.kind), zeros(length, 1));
/** Another function in the same type, whose name may differ for complex numbers. */
const kin = (t: Trial, name: string, complexName = name) => t.kind + (isComplex(t.kind) ? complexName : name);
/** A matrix with `d` on its diagonal, `above` over that and `below` under it. */
const tridiagonal = (below: Matrix, d: Matrix, above: Matrix) =>
  matrix(N, N, (i, j) => (i === j ? d[i][0] : i === j + 1 ? below[j][0] : j === i + 1 ? above[i][0] : 0));

function factorFamilies(): void {
  suite.family(".potrf(Batched)?", (t) => t.near(lower(solve(t, { A: t.samples.P }).A), t.samples.L));
  suite.family(".potrs(Batched)?", (t) => {
    const { P, L, x } = t.samples;
    const { B, info, devInfo } = t.run({ A: L, B: x, nrhs: 1 });
    t.near(product(P, B), x);
    // The batched form has one status for all.
    if (!t.is(/Batched/)) t.near(info ?? devInfo, vector(0));
  });
  suite.family(".potri", (t) =>
    t.near(product(t.samples.P, mirrored(solve(t, { A: t.samples.L }).A, true)), IDENTITY),
  );
  suite.family(".lauum", (t) => {
    const { L } = t.samples;
    t.near(lower(solve(t, { A: L }).A), lower(product(adjoint(L), L)));
  });
  suite.family("xtrtri", (t) =>
    t.near(product(t.samples.L, lower(solve(t, { A: t.samples.L }).A)), IDENTITY),
  );
  suite.family(".getrf", (t) => {
    const { A, ipiv, devIpiv } = solve(t, { A: t.samples.A, ipiv: zeros(N, 1), devIpiv: zeros(N, 1) });
    t.near(A, t.samples.LU);
    t.near(ipiv ?? devIpiv, PIVOTS);
  });
  suite.family(".getrs", (t) => {
    const { A, LU, B } = t.samples;
    t.near(product(A, solve(t, { A: LU, B }).B), B);
  });
  suite.family(".laswp", (t) => {
    const { A } = t.samples;
    t.near(t.run({ A, k1: 1, k2: N, devIpiv: vector(2, 2, 3, 4) }).A, [A[1], A[0], A[2], A[3]]);
  });
  suite.family(".sytrf", (t) => t.near(lower(solve(t, { A: t.samples.S }).A), t.samples.LD));
  suite.family("xsytrs", (t) => {
    const { S, LD, B } = t.samples;
    t.near(product(S, solve(t, { A: LD, B }).B), B);
  });
  suite.family(
    "xhetrf",
    (t) => {
      const { P, B } = t.samples;
      const { A, ipiv } = solve(t, { A: P });
      t.near(product(P, solve(t, { A, ipiv, B }, "xhetrs").B), B);
    },
    "cz",
  );
}

function reflectorFamilies(): void {
  suite.family("[sdcz]geqrf", (t) => {
    const { A, TAU: tau } = solve(t, { A: t.samples.A, TAU: zeros(N, 1) });
    t.near(product(solve(t, { A, tau }, kin(t, "orgqr", "ungqr")).A, upper(A)), t.samples.A);
    t.near(solve(t, { A, tau, C: upper(A) }, kin(t, "ormqr", "unmqr")).C, t.samples.A);
  });
  suite.family("xgeqrf", (t) => {
    const { A, tau } = solve(t, { A: t.samples.A, tau: zeros(N, 1) });
    const V = map(lower(A), (entry, i, j) => (i === j ? 1 : entry));
    const { T } = t.run({ V, tau, T: zeros() }, "xlarft");
    t.near(product(sum(IDENTITY, scale(-1, product(V, upper(T), adjoint(V)))), upper(A)), t.samples.A);
  });
  suite.family(".gebrd", (t) => {
    const column = zeros(N, 1);
    const { A, D, E, TAUQ, TAUP } = solve(t, {
      A: t.samples.A,
      D: column,
      E: column,
      TAUQ: column,
      TAUP: column,
    });
    const [Q, adjointP] = [TAUQ, TAUP].map(
      (tau, side) => solve(t, { A, tau, side }, kin(t, "orgbr", "ungbr")).A,
    );
    t.near(product(Q, tridiagonal(column, D, E), adjointP), t.samples.A);
  });
  suite.family(".(sy|he)trd", (t) => {
    const { A, d, e, tau } = solve(t, { A: t.samples.P, d: zeros(N, 1), e: zeros(N, 1), tau: zeros(N, 1) });
    const Q = solve(t, { A, tau }, kin(t, "orgtr", "ungtr")).A;
    t.near(product(Q, tridiagonal(e, d, e), adjoint(Q)), t.samples.P);
    t.near(solve(t, { A, tau, C: IDENTITY }, kin(t, "ormtr", "unmtr")).C, Q);
  });
}

function spectralFamilies(): void {
  suite.family(".(sy|he)[eg]v(dx?|j)?((Strided)?Batched)?", (t) => {
    const { P, L } = t.samples;
    const B = t.is(/gv/) ? product(adjoint(L), L) : IDENTITY;
    const jacobi = t.is(/vj/) ? { params: owned(cusolver.createSyevjInfo(), cusolver.destroySyevjInfo) } : {};
    const bounds = { range: cusolver.cusolverEigRange_t.V, vl: 0.001, vu: 1000, il: 1, iu: N };
    const { A, W, returned } = solve(t, { A: P, B, W: real(t), ...bounds, ...jacobi });
    t.near(product(P, A), product(B, A, diagonal(W)));
    t.near(product(adjoint(A), B, A), IDENTITY);
    if (t.is(/dx/)) expect(Number(returned)).toBe(N);
  });
  suite.family(
    "xgeev",
    (t) => {
      const { W, VR } = solve(t, { A: t.samples.A, W: zeros(N, 1), VL: null, VR: zeros(), jobvr: 1 });
      t.near(product(t.samples.A, VR), product(VR, diagonal(W)));
      t.near(vector(product(adjoint(VR), VR)[0][0]), vector(1));
    },
    "cz",
  );
  suite.family(".gesvd([jp]|jBatched|aStridedBatched)?", (t) => {
    const jacobi = t.is(/dj/)
      ? { params: owned(cusolver.createGesvdjInfo(), cusolver.destroyGesvdjInfo) }
      : {};
    const h_R_nrmF = new Float64Array(BATCH).fill(9);
    const options = { jobu: "A", jobvt: "A", econ: 0, rank: N, rwork: zeros(N, 1), h_R_nrmF, ...jacobi };
    const { U, S, V, VT, returned } = solve(t, {
      A: t.samples.A,
      S: real(t),
      U: zeros(),
      V: zeros(),
      VT: zeros(),
      ...options,
    });
    t.near(product(U, diagonal(S), VT ?? adjoint(V)), t.samples.A);
    if (t.is(/gesvda/)) expect(Math.max(...h_R_nrmF)).toBeLessThan(1e-3);
    if (t.is(/gesvdp/)) expect(returned).toBeLessThan(1e-3);
  });
  suite.family("xgesvdr", (t) => {
    const options = { jobu: "S", jobv: "S", k: 2, p: 2, niters: 2 };
    const { Srand, Urand, Vrand } = solve(t, {
      A: t.samples.A,
      Srand: real(t),
      Urand: zeros(),
      Vrand: zeros(),
      ...options,
    });
    const [U, V] = [firstColumns(Urand, 2), firstColumns(Vrand, 2)];
    t.near(product(t.samples.A, V), product(U, diagonal(Srand.slice(0, 2))));
    t.near(product(adjoint(U), U), diagonal(vector(1, 1)));
  });
}

function refinementFamilies(): void {
  suite.family("..ge(sv|ls)", (t) => {
    const { A, x } = t.samples;
    const found = solve(t, { A, B: x, X: zeros(N, 1), nrhs: 1 });
    t.near(product(A, found.X), x);
    expect(found.returned).toBeTypeOf("number");
  });
  suite.family(
    "irsXge(sv|ls)",
    (t) => {
      const { A, x } = t.samples;
      const params = owned(cusolver.irsParamsCreate(), cusolver.irsParamsDestroy);
      const infos = owned(cusolver.irsInfosCreate(), cusolver.irsInfosDestroy);
      const { R_64F, R_32F, R_16F } = cusolver.cusolverPrecType_t;
      cusolver.irsParamsSetSolverPrecisions(params, R_32F, R_16F);
      cusolver.irsParamsSetSolverMainPrecision(params, R_64F);
      cusolver.irsParamsSetSolverLowestPrecision(params, R_32F);
      cusolver.irsParamsSetRefinementSolver(params, cusolver.cusolverIRSRefinement_t.IRS_REFINE_CLASSICAL);
      cusolver.irsParamsSetTol(params, 1e-13);
      cusolver.irsParamsSetTolInner(params, 1e-4);
      cusolver.irsParamsSetMaxIters(params, 30);
      cusolver.irsParamsSetMaxItersInner(params, 10);
      cusolver.irsParamsDisableFallback(params);
      cusolver.irsParamsEnableFallback(params);
      cusolver.irsInfosRequestResidual(infos);
      const names = ["gesv", "gels"].flatMap((name) => [
        [`${name}_irs_params`, params],
        [`${name}_irs_infos`, infos],
      ]);
      const found = solve(t, { ...Object.fromEntries(names), params, A, B: x, X: zeros(N, 1), nrhs: 1 });
      t.near(product(A, found.X), x);
      expect([cusolver.irsParamsGetMaxIters(params), cusolver.irsInfosGetMaxIters(infos)]).toEqual([30, 30]);
      expect(cusolver.irsInfosGetNiters(infos)).toBe(found.returned);
      expect(cusolver.irsInfosGetOuterNiters(infos)).toBeLessThanOrEqual(30);
      expect(cusolver.irsInfosGetResidualHistory(infos)).not.toBe(0n);
    },
    "d",
  );
}

describeLibrary("cusolver", ["x(stedc|polar)(_bufferSize)?"], () => {
  factorFamilies();
  reflectorFamilies();
  spectralFamilies();
  refinementFamilies();

  suite.family("d(syevj|gesvdj)", (t) => {
    const [set, params] = t.is(/syevj/)
      ? (["xsyevj", cusolver.createSyevjInfo() as never] as const)
      : (["xgesvdj", cusolver.createGesvdjInfo() as never] as const);
    cusolver[`${set}SetTolerance`](params, 1e-14);
    cusolver[`${set}SetMaxSweeps`](params, 20);
    cusolver[`${set}SetSortEig`](params, 1);
    solve(t, { A: t.samples.P, W: real(t), S: real(t), U: zeros(), V: zeros(), econ: 0, params });
    expect(cusolver[`${set}GetResidual`](handle, params)).toBeLessThan(1e-10);
    expect(cusolver[`${set}GetSweeps`](handle, params)).toSatisfy((sweeps) => sweeps > 0 && sweeps <= 20);
  });

  test("a promise form finds eigenvalues, and an indefinite matrix shows in the status on the device", async () => {
    const own = owned(await cusolver.promises.create(), cusolver.destroy);
    const params = owned(cusolver.createParams(), cusolver.destroyParams);
    cusolver.setAdvOptions(params, cusolver.cusolverDnFunction_t.GETRF, 1);
    const [A, W, info] = [
      new Stored(diagonal(vector(3, -1, 2, 5)), "d"),
      new Stored(zeros(N, 1), "d"),
      new Stored(UNSET, "i"),
    ];
    const head = [
      own,
      params,
      0,
      0,
      N,
      DATA_TYPES.d,
      A.address,
      N,
      DATA_TYPES.d,
      W.address,
      DATA_TYPES.d,
    ] as const;
    const { workspaceInBytesOnDevice: device, workspaceInBytesOnHost: host } = cusolver.xsyevd_bufferSize(
      ...head,
    );
    await cusolver.promises.xsyevd(...head, room(device), device, new Uint8Array(host), host, info.address);
    expectNear(W.read(), vector(-1, 2, 3, 5), "d");

    const indefinite = new Stored(scale(-1, samples(false).P), "d").address;
    const lwork = cusolver.dpotrf_bufferSize(own, 0, N, indefinite, N);
    cusolver.dpotrf(own, 0, N, indefinite, N, room(8 * lwork), lwork, info.address);
    expect(info.read()).toEqual(vector(1));
  });

  new Suite("cusolver", { start: () => ({ handle: owned(cusolver.create(), cusolver.destroy) }) }).settings({
    Stream: newStream,
    DeterministicMode: 2,
    MathMode: 2,
    EmulationStrategy: 1,
    EmulationSpecialValuesSupport: 1,
    FixedPointEmulationMantissaControl: 1,
    FixedPointEmulationMaxMantissaBitCount: 55,
    FixedPointEmulationMantissaBitOffset: 2,
  });

  test("it knows its version", () => {
    const [major, minor, patch] = [0, 1, 2].map((part) => cusolver.getProperty(part));
    expect(cusolver.getVersion()).toBe(1000 * major + 100 * minor + patch);
  });
});
