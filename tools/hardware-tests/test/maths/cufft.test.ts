import type * as Cufft from "@cuda-node/bindings-13/cufft";
import { expect, test } from "vitest";
import { noted, nvrtc } from "../../src/bindings.ts";
import { architecture, newStream } from "../../src/gpu.ts";
import { describeLibrary } from "../../src/maths/families.ts";
import { type Matrix, matrix, product, scale, vector, zeros } from "../../src/maths/matrices.ts";
import { DATA_TYPES, expectNear, owned, realKind, room, Stored } from "../../src/maths/storage.ts";

const cufft = noted<typeof Cufft>("cufft");
const { C2C } = cufft.cufftType;
const { CUFFT_FORWARD } = cufft;
const POINTS = 24;

const signal = (isComplex: boolean, points = POINTS) =>
  matrix(points, 1, (i) => ({ x: ((i * i) % 7) - 3, y: isComplex ? (i % 5) - 2 : 0 }));

/** The transform by its definition, of an array whose last axis is the fastest. */
function transform(values: Matrix, shape: readonly number[]): Matrix {
  const digit = (index: number, axis: number) =>
    Math.floor(index / shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % shape[axis];
  const waves = matrix(values.length, values.length, (k, n) => {
    const turns = shape.reduce(
      (total, length, axis) => total + (digit(k, axis) * digit(n, axis)) / length,
      0,
    );
    return { x: Math.cos(2 * Math.PI * turns), y: -Math.sin(2 * Math.PI * turns) };
  });
  return product(waves, values);
}

const kept = (plan: number): number => owned(plan, cufft.destroy);

function forward(plan: number, values = signal(true)): Matrix {
  const [input, output] = [new Stored(values, "c"), new Stored(zeros(values.length, 1), "c")];
  cufft.execC2C(plan, input.address, output.address, CUFFT_FORWARD);
  return output.read();
}

const MANY = [[4, 6], [4, 6], 1, POINTS, [4, 6], 1, POINTS, C2C, 1];
const XT_MANY = [[2, 12], null, 1, POINTS, DATA_TYPES.c, null, 1, POINTS, DATA_TYPES.c, 1, DATA_TYPES.c];
const call = (name: string, ...values: unknown[]) =>
  (cufft[name as "create"] as (...values: unknown[]) => number)(...values);

const SEVERAL_GPUS = "xt(SetGPUs|Malloc|Free|Memcpy|SetWorkArea|QueryPlan|ExecDescriptor.*)";

describeLibrary("cufft", [SEVERAL_GPUS, "xt(Set|Clear)Callback.*"], () => {
  test.each([
    ["1d", [POINTS], [POINTS, C2C, 1]],
    ["2d", [4, 6], [4, 6, C2C]],
    ["3d", [2, 3, 4], [2, 3, 4, C2C]],
    ["Many", [4, 6], MANY],
  ])("plan%s transforms", (suffix, shape, values) => {
    expectNear(forward(kept(call(`plan${suffix}`, ...values))), transform(signal(true), shape), "c");
    expect(call(`estimate${suffix}`, ...values)).toBeLessThan(1 << 20);
  });

  test.each([
    ["makePlan1d", [POINTS], [POINTS, C2C, 1]],
    ["makePlan2d", [4, 6], [4, 6, C2C]],
    ["makePlan3d", [2, 3, 4], [2, 3, 4, C2C]],
    ["makePlanMany", [4, 6], MANY],
    ["makePlanMany64", [4, 6], MANY],
    ["xtMakePlanMany", [2, 12], XT_MANY],
  ])("%s transforms in a work area and a stream of ours", (name, shape, values) => {
    const plan = kept(cufft.create());
    const query = name.replace("makePlan", "getSize").replace("MakePlan", "GetSize");
    expect(call(query, kept(cufft.create()), ...values)).toBeLessThan(1 << 20);
    cufft.setAutoAllocation(plan, 0);
    const size = call(name, plan, ...values);
    expect(cufft.getSize(plan)).toBe(size);
    cufft.setWorkArea(plan, room(size));
    cufft.setStream(plan, newStream());
    expectNear(forward(plan), transform(signal(true), shape), "c");
  });

  test("a large prime length needs a work area, whose size a promise form gives too", async () => {
    const size = await cufft.promises.makePlan1d(kept(cufft.create()), 100_003, C2C, 1);
    expect(size).toBeGreaterThan(8 * 100_003);
    expect(cufft.makePlan1d(kept(cufft.create()), 100_003, C2C, 1)).toBe(size);
  });

  test.each([
    ["c", "R2C", "C2R"],
    ["z", "D2Z", "Z2D"],
  ] as const)("real data goes to %s and back", (kind, there, back) => {
    const half = POINTS / 2 + 1;
    const [real, spectrum] = [new Stored(signal(false), realKind(kind)), new Stored(zeros(half, 1), kind)];
    cufft[`exec${there}`](
      kept(cufft.plan1d(POINTS, cufft.cufftType[there], 1)),
      real.address,
      spectrum.address,
    );
    expectNear(spectrum.read(), transform(signal(false), [POINTS]).slice(0, half), kind);
    cufft[`exec${back}`](
      kept(cufft.plan1d(POINTS, cufft.cufftType[back], 1)),
      spectrum.address,
      real.address,
    );
    expectNear(real.read(), scale(POINTS, signal(false)), kind);
  });

  test("xtExec undoes execZ2Z", () => {
    const [plan, data] = [kept(cufft.plan1d(POINTS, cufft.cufftType.Z2Z, 1)), new Stored(signal(true), "z")];
    cufft.execZ2Z(plan, data.address, data.address, CUFFT_FORWARD);
    expectNear(data.read(), transform(signal(true), [POINTS]), "z");
    cufft.xtExec(plan, data.address, data.address, cufft.CUFFT_INVERSE);
    expectNear(data.read(), scale(POINTS, signal(true)), "z");
  });

  test("a callback that is linked at planning gets its data", () => {
    const source = `__device__ float2 load(void* in, unsigned long long at, void* factor, void*) {
      float2 value = ((float2*)in)[at];
      return {value.x * *(float*)factor, value.y * *(float*)factor};
    }`;
    const program = nvrtc.createProgram(source, "load.cu", [], []);
    nvrtc.compileProgram(program, [`-arch=compute_${architecture()}`, "-dlto", "-rdc=true"]);
    const plan = kept(cufft.create());
    const factor = new Stored(vector(3), "s").address;
    cufft.xtSetJITCallback(plan, "load", nvrtc.getLTOIR(program), cufft.cufftXtCallbackType.LD_COMPLEX, [
      factor,
    ]);
    cufft.makePlan1d(plan, 32, C2C, 1);
    expectNear(forward(plan, signal(true, 32)), scale(3, transform(signal(true, 32), [32])), "c");
  });

  test("a plan keeps its properties, and can do without a work area", () => {
    const plan = kept(cufft.create());
    const { PATIENT_JIT } = cufft.cufftProperty;
    cufft.setPlanPropertyInt64(plan, PATIENT_JIT, 1);
    expect(cufft.getPlanPropertyInt64(plan, PATIENT_JIT)).toBe(1n);
    cufft.resetPlanProperty(plan, PATIENT_JIT);
    expect(cufft.getPlanPropertyInt64(plan, PATIENT_JIT)).toBe(0n);
    cufft.makePlan1d(plan, POINTS, C2C, 1);
    expect(cufft.xtSetWorkAreaPolicy(plan, cufft.cufftXtWorkAreaPolicy.MINIMAL, 0)).toBe(0);
  });

  test("it knows its version, and names a failure", () => {
    const [major, minor, patch] = [0, 1, 2].map((part) => cufft.getProperty(part));
    expect(cufft.getVersion()).toBe(1000 * major + 100 * minor + patch);
    expect(() => cufft.plan1d(0, C2C, 1)).toThrow("cufftPlan1d failed with CUFFT_INVALID_SIZE");
  });
});
