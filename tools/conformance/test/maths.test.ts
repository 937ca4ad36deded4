// The rules that keep a pointer on its side of the bus.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addon } from "@cuda-node/native/internal";
import { describeWith, program } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { bindings } from "./support/bindings.ts";

const FILES = {
  cublas: "libcublas.so.13",
  cublaslt: "libcublasLt.so.13",
  curand: "libcurand.so.10",
  cusparse: "libcusparse.so.12",
  cufft: "libcufft.so.12",
};
const [HOST, DEVICE] = [0n, 1n];
const ADDRESS = 0x7f00_1234_5678n;
const [cublas, lt, curand, cusparse, cufft] = Object.keys(FILES).map((name) => bindings(13, name));
const loaded = {};

/** The first numbers that C found behind alpha, or with `place` 16 behind beta. */
function seen(library, Values, count = 1, place = 0) {
  const bytes = new Uint8Array(32);
  addon().readMemory(addon().symbol(loaded[library], "seen"), bytes);
  return [...new Values(bytes.buffer, place, count)];
}

describeWith(program("gcc"), "the maths libraries", () => {
  beforeAll(() => {
    const folder = mkdtempSync(join(tmpdir(), "cuda-node-maths-"));
    const source = fileURLToPath(new URL("stand-ins/maths.c", import.meta.url));
    for (const [name, file] of Object.entries(FILES)) {
      execFileSync("gcc", [
        "-shared",
        "-fPIC",
        `-Wl,-Bsymbolic,-soname,${file}`,
        source,
        "-o",
        join(folder, file),
      ]);
      loaded[name] = addon().open(join(folder, file), {});
    }
    return () => rmSync(folder, { recursive: true });
  });

  test.each([
    [0.1, [0.1, 0]],
    [{ x: 0.1, y: -3 }, [0.1, -3]],
    [Float64Array.of(7, 0.1, -3).subarray(1), [0.1, -3]],
  ])("a complex factor on the host may be %o", (alpha, parts) => {
    cublas.zscal(HOST, 1, alpha, null, 1);
    expect(seen("cublas", Float64Array, 2)).toEqual(parts);
  });

  test("in device mode a factor and a result are addresses", () => {
    cublas.zscal(DEVICE, 1, ADDRESS, null, 1);
    expect(seen("cublas", BigUint64Array)).toEqual([ADDRESS]);
    cublas.sdot(DEVICE, 1, null, 1, null, 1, ADDRESS + 4n);
    expect(seen("cublas", BigUint64Array)).toEqual([ADDRESS + 4n]);
  });

  test("in host mode a result goes into the caller's array", () => {
    const results = new Float32Array(3);
    cublas.sdot(HOST, 1, null, 1, null, 1, results.subarray(1));
    expect([...results]).toEqual([0, 2.5, 0]);
    expect(() => cublas.sdot(HOST, 1, null, 1, null, 1, 0)).toThrow(
      "sdot: result needs a Float32Array, got 0.",
    );
  });

  test("a complex result may not straddle its alignment", () => {
    const dot = (start) => cublas.zdotu(HOST, 1, null, 1, null, 1, new Float64Array(4).subarray(start));
    dot(2);
    expect(() => dot(1)).toThrow("zdotu: result needs a byteOffset that is a multiple of 16, got 8.");
  });

  test.each([
    [HOST, ADDRESS, "set to use host memory"],
    [HOST, null, "needs a number, { x, y }, or a Float64Array, got null"],
    [HOST, Float32Array.of(1, 0, 0, 0), "got a Float32Array"],
    [HOST, Float64Array.of(1), "needs at least 16 bytes, got 8"],
    [HOST, { x: 1, y: "2" }, "needs a number"],
    [DEVICE, 1, "set to use device memory"],
    [DEVICE, Float64Array.of(1, 0), "set to use device memory"],
    [2n, 1, "cublasGetPointerMode failed with CUBLAS_STATUS_NOT_INITIALIZED"],
  ])("in mode %o the factor %o is refused", (mode, alpha, message) => {
    expect(() => cublas.zscal(mode, 1, alpha, null, 1)).toThrow(message);
  });

  const gemm = (alpha, compute, output) =>
    cublas.gemmEx(
      HOST,
      0,
      0,
      1,
      1,
      1,
      alpha,
      null,
      0,
      1,
      null,
      0,
      1,
      alpha,
      null,
      cublas.cudaDataType[output],
      1,
      compute,
      -1,
    );

  test.each(Object.entries(cublas.cublasComputeType_t))(
    "gemmEx's factor has the type of %s",
    (name, compute) => {
      const Values = { "16F": Uint16Array, "32F": Float32Array, "64F": Float64Array, "32I": Int32Array }[
        name.split("_")[1]
      ];
      gemm(Values === Uint16Array ? Uint16Array.of(3) : 3, compute, "R_16F");
      expect(seen("cublas", Values)).toEqual([3]);
    },
  );

  test("gemmEx's factor is complex only when the product is", () => {
    const { COMPUTE_32F_FAST_TF32: compute } = cublas.cublasComputeType_t;
    gemm({ x: 1, y: 2 }, compute, "C_32F");
    expect(seen("cublas", Float32Array, 2)).toEqual([1, 2]);
    expect(() => gemm({ x: 1, y: 2 }, compute, "R_32F")).toThrow(
      "gemmEx: alpha needs a number, or a Float32Array",
    );
  });

  test("a factor whose type only a descriptor has is a typed array, and C cannot read past it", () => {
    cusparse.axpby(HOST, Float32Array.of(2, 9).subarray(0, 1), null, Float32Array.of(3), null);
    expect(seen("cusparse", Float32Array, 4)).toEqual([2, 0, 0, 0]);
    expect(() => cusparse.axpby(HOST, 2, null, 3, null)).toThrow("axpby: alpha needs a typed array, got 2.");
  });

  test("cuBLASLt's factors follow its descriptor, each by itself", () => {
    const { cudaDataType: Type, cublasLtPointerMode_t: Mode } = lt;
    const matmul = (type, mode, alpha, beta) =>
      lt.matmul(
        null,
        BigInt(16 * type + mode),
        alpha,
        null,
        null,
        null,
        null,
        beta,
        ...Array(6).fill(null),
        0,
        null,
      );
    matmul(Type.R_64F, Mode.HOST, 0.1, 0.2);
    expect([0, 16].flatMap((place) => seen("cublaslt", Float64Array, 1, place))).toEqual([0.1, 0.2]);
    matmul(Type.R_32F, Mode.ALPHA_DEVICE_VECTOR_BETA_HOST, ADDRESS, 0.5);
    expect([seen("cublaslt", BigUint64Array), seen("cublaslt", Float32Array, 1, 16)]).toEqual([
      [ADDRESS],
      [0.5],
    ]);
    expect(() => matmul(Type.R_32F, Mode.DEVICE_VECTOR, ADDRESS, 0.5)).toThrow(
      "matmul: beta needs an address",
    );
  });

  test("a generator fills memory on the side that it was made for, also at an address that another had", () => {
    const values = new Uint32Array(3);
    const onHost = curand.createGeneratorHost(0);
    curand.generate(onHost, values, 2);
    expect([...values]).toEqual([1, 2, 0]);
    expect(() => curand.generate(onHost, values, 4)).toThrow("at least 16 bytes");
    expect(() => curand.generate(onHost, ADDRESS, 2)).toThrow("set to use host memory");
    const onDevice = curand.createGenerator(0);
    expect(() => curand.generate(onDevice, values, 2)).toThrow("set to use device memory");
    curand.generate(onDevice, ADDRESS, 2);
    expect(seen("curand", BigUint64Array)).toEqual([ADDRESS]);
  });

  test("cuFFT's callbacks outlast the calls that set them, and the caller's arrays", () => {
    for (const [type, name] of ["load", "store"].entries()) {
      const code = new Uint8Array(1000).fill(type + 1);
      cufft.xtSetJITCallback(7, name, code, type, null);
      code.fill(9);
    }
    gc();
    cufft.makePlan1d(7, 8, 0, 1);
    expect(Buffer.from(seen("cufft", Uint8Array, 4)).toString()).toBe("l\x01s\x02");
  });

  test("a function that the installed library lacks says so, and the others still work", () => {
    expect(() => cublas.setEmulationStrategy(HOST, 0)).toThrow(
      /cublasSetEmulationStrategy is not in .*libcublas\.so\.13\. Release 13\./,
    );
    expect(cublas.getPointerMode(DEVICE)).toBe(1);
  });

  test("cuBLAS's error is one class to both its modules and both majors", () => {
    const error = new cublas.CublasError("CUBLAS_STATUS_ALLOC_FAILED", "");
    expect(
      [lt.CublasError, bindings(12, "cublas").CublasError, cublas.CudaError, curand.CurandError].map(
        (type) => error instanceof type,
      ),
    ).toEqual([true, true, true, false]);
  });
});
