import { expect, test } from "vitest";
import { buildFlags, LibraryNotFoundError } from "../src/index.ts";
import { Machine, toolkit } from "./machine.ts";

const CUDA = "/usr/local/cuda";
const SITE = "/venv/lib/python3.12/site-packages";
const under = (root: string, ...files: string[]) => files.map((file) => `${root}/${file}`);
const whole = (root: string, version: string) => [
  ...toolkit(root, version),
  ...under(root, `lib64/libcudart.so.${version.slice(0, 2)}`, "lib64/libcudart_static.a"),
];

/** An old PyTorch's wheels, which have the runtime's headers without crt and CCCL. */
const TORCH = under(
  `${SITE}/nvidia`,
  "cuda_nvrtc/lib/libnvrtc.so.12",
  "cuda_nvrtc/lib/libnvrtc-builtins.so.12.1",
  "cuda_runtime/lib/libcudart.so.12",
  "cuda_runtime/include/cuda_runtime.h",
  "nvjitlink/lib/libnvJitLink.so.12",
  "cublas/lib/libcublas.so.12",
  "cublas/lib/libcublasLt.so.12",
  "cublas/include/cublas.h",
  "cusparse/lib/libcusparse.so.12",
  "cusparse/include/cusparse.h",
  "cusolver/lib/libcusolver.so.11",
  "cusolver/include/cusolverDn.h",
);
const env = { VIRTUAL_ENV: "/venv" };

test("the runtime and its headers come from one whole installation, though PyTorch's is first", () => {
  const flags = new Machine(...TORCH, ...whole(CUDA, "12.8")).flags(["cudart"], { env });
  expect(flags).toMatchObject({
    major: 12,
    cflags: [`-I${CUDA}/include`],
    libraries: [`${CUDA}/lib64/libcudart.so.12`],
    runPaths: [`${CUDA}/lib64`],
  });
});

test("a library brings those that it needs, with their headers and run paths", () => {
  const flags = new Machine(...TORCH, ...whole(CUDA, "12.8")).flags(["cusolver"], { env });
  const wheels = (...files: string[]) => under(`${SITE}/nvidia`, ...files);
  expect(flags.libraries.toSorted()).toEqual(TORCH.filter((file) => /libcu[bs]|JitLink/.test(file)).sort());
  expect(flags.runPaths).toEqual(wheels("cusolver/lib", "nvjitlink/lib", "cusparse/lib", "cublas/lib"));
  expect(flags.includePaths).toEqual([
    `${CUDA}/include`,
    ...wheels("cusparse/include", "cublas/include", "cusolver/include"),
  ]);
});

test("a library in the runtime's installation is preferred, as its headers are seen first, unless the user names another", () => {
  const own = under(CUDA, "lib64/libcublas.so.12", "lib64/libcublasLt.so.12", "include/cublas.h");
  const machine = new Machine(...TORCH, ...whole(CUDA, "12.8"), ...own);
  expect(machine.flags(["cublas"], { env }).libraries).toEqual(own.slice(0, 2));
  expect(machine.flags(["cublas"], { roots: ["/venv"] })).toMatchObject({
    includePaths: [`${SITE}/nvidia/cublas/include`, `${CUDA}/include`],
    runPaths: [`${SITE}/nvidia/cublas/lib`],
  });
});

test("majors are never mixed", () => {
  const machine = new Machine(...whole("/home/cuda-13", "13.5"), ...whole("/home/cuda-12", "12.9"));
  machine.write("/home/cuda-12/lib64/libcufft.so.11").write("/home/cuda-12/include/cufft.h");
  const options = { env: { CUDA_NODE_HOME: "/home" } };
  expect(() => machine.flags(["cufft"], options)).toThrow(LibraryNotFoundError);
  expect(() => machine.flags(["cufft"], options)).toThrow("`npx cuda-node install cufft --major 13`");
  expect(machine.flags(["cufft"], { ...options, major: 12 }).runPaths).toEqual(["/home/cuda-12/lib64"]);
});

test.each([
  [["cudart"], { static: true }],
  [["cudart_static", "cudart"], {}],
])("%j with %j links only the static runtime", (names, options) => {
  expect(new Machine(...whole(CUDA, "13.0")).flags(names, options)).toMatchObject({
    libraries: [`${CUDA}/lib64/libcudart_static.a`],
    runPaths: [],
  });
});

test("the driver is linked through the toolkit's stub or else its own file, and never gets a run path", () => {
  const driver = "/usr/lib/x86_64-linux-gnu/libcuda.so.1";
  const machine = new Machine(...whole(CUDA, "13.0"), driver);
  expect(machine.flags(["cuda"])).toMatchObject({ libraries: [driver], runPaths: [] });
  machine.write(`${CUDA}/lib64/stubs/libcuda.so`);
  expect(machine.flags(["cuda"])).toMatchObject({
    libraries: [`${CUDA}/lib64/stubs/libcuda.so`],
    runPaths: [],
  });
});

test("TensorRT's wheel is linked with headers from elsewhere, and without any the error names them", () => {
  const machine = new Machine(...whole(CUDA, "13.0"), `${SITE}/tensorrt_libs/libnvinfer.so.11`);
  expect(() => machine.flags(["tensorrt"], { env })).toThrow("NvInfer.h");
  machine.write("/trt/include/NvInfer.h");
  expect(machine.flags(["tensorrt"], { env, roots: ["/trt"] })).toMatchObject({
    includePaths: ["/trt/include", `${CUDA}/include`, `${CUDA}/include/cccl`],
    runPaths: [`${SITE}/tensorrt_libs`],
  });
});

test("Windows links import libraries, and says so when a wheel has none", () => {
  const headers = ["cuda_runtime.h", "crt/host_defines.h", "cccl/cuda/std/version", "curand.h"];
  const machine = new Machine(
    ...under("/s/nvidia/cu13/include", ...headers),
    ...under("/s/nvidia/cu13/bin/x86_64", "cudart64_13.dll", "curand64_10.dll"),
    ...under("/s/nvidia/cu13/lib/x64", "cudart.lib", "cuda.lib"),
  );
  const options = { platform: "win32", roots: ["/s"] } as const;
  expect(machine.flags(["cudart", "cuda"], options)).toMatchObject({
    ldflags: under("/s/nvidia/cu13/lib/x64", "cudart.lib", "cuda.lib"),
    runPaths: ["/s/nvidia/cu13/bin/x86_64"],
  });
  expect(() => machine.flags(["curand"], options)).toThrow(/no import library\n.*NVIDIA's own installer/);
});

test("a folder that no run path can hold is refused", () => {
  expect(() => new Machine(...whole("/a:b", "13.0")).flags(["cudart"], { roots: ["/a:b"] })).toThrow("colon");
});

test.each([
  ["cudart", undefined, TypeError, "must be an array"],
  [[], undefined, TypeError, "must be an array"],
  [["cudatr"], undefined, RangeError, 'Did you mean "cudart"?'],
  [["cudart"], { statik: true }, TypeError, 'Did you mean "static"?'],
  [["cudart"], { static: "yes" }, TypeError, "static must be true or false"],
  [["cublas"], { static: true }, RangeError, "Only the runtime"],
])("buildFlags(%j, %j) is refused", (names, options, type, text) => {
  expect(() => buildFlags(names, options)).toThrow(type);
  expect(() => buildFlags(names, options)).toThrow(text);
});
