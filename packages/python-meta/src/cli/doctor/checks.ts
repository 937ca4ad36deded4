// Each of these runs in a process of its own, and imports what it needs there: a damaged driver,
// addon or package must fail one check, and never the doctor.
import type { SearchKind } from "@cuda-node/pathfinder";
import type { CheckName, Findings, Outcome, Problem } from "./report.ts";

type Check<Name extends CheckName> = (problems: Problem[]) => Promise<Findings[Name] | null>;

const KERNEL = `
  __global__ void square(int* values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] = i * i;
  }`;

const TO_LINK = [
  "__device__ int square(int x) { return x * x; }",
  "__device__ int square(int); __global__ void run(int* x) { *x = square(*x); }",
];

/** What a toolchain needs besides NVRTC, and what goes without each. */
const PIECES: readonly (readonly [SearchKind, string, string])[] = [
  ["headers", "cudart", "include CUDA's headers"],
  ["headers", "crt", "include most of CUDA's headers"],
  ["headers", "cccl", "use CUB or libcu++"],
  ["library", "nvJitLink", "use link-time optimisation"],
  ["static", "cudadevrt", "launch other kernels"],
];

const CHECKS: { [Name in CheckName]: Check<Name> } = {
  async addon() {
    (await import("@cuda-node/native/internal")).addon();
    return { loads: true };
  },

  async driver(problems) {
    const { found, message } = (await import("@cuda-node/pathfinder")).explainSearch("library", "cuda");
    if (!found) {
      const { fix, ...problem } = withFix(message);
      problems.push({ ...problem, fix: `${fix} To run kernels without a GPU, set CUDA_NODE_EMULATE=1.` });
      return null;
    }
    // Core knows what each of the driver's failures means.
    (await import("@cuda-node/core")).Device.list();
    const driver = await import("@cuda-node/bindings-13/driver");
    const { COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR } = driver.CUdevice_attribute;
    const gpus = Array.from({ length: driver.deviceGetCount() }, (_, index) => {
      const device = driver.deviceGet(index);
      const parts = [COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR];
      return {
        name: driver.deviceGetName(device),
        computeCapability: parts.map((part) => driver.deviceGetAttribute(part, device)).join("."),
        memoryBytes: driver.deviceTotalMem(device),
      };
    });
    const version = driver.driverGetVersion();
    return { path: found.path, cudaVersion: `${Math.floor(version / 1000)}.${(version % 1000) / 10}`, gpus };
  },

  async installations(problems) {
    const { explainSearch, survey } = await import("@cuda-node/pathfinder/internal");
    const { found, mistakes } = survey();
    for (const { path, reason, fix } of mistakes) {
      problems.push({ severity: "warning", message: `${path}: ${reason}.`, fix });
    }
    const passedOver = ["cuda", "nvrtc"].flatMap((name) => explainSearch("library", name).passedOver);
    return {
      found,
      passedOver: passedOver.filter(({ path }) => !mistakes.some((each) => each.path === path)),
    };
  },

  async choice() {
    return (await import("@cuda-node/core/internal")).explainMajor();
  },

  async compile(problems) {
    const { explainSearch, findToolchain, loadLibrary } = await import("@cuda-node/pathfinder");
    const { compile } = await import("@cuda-node/core");
    const { explainMajor } = await import("@cuda-node/core/internal");
    const { major } = explainMajor();
    loadLibrary("nvrtc", { major });
    for (const [kind, name, use] of PIECES) {
      const { found, message } = explainSearch(kind, name, { major });
      const lack = `NVRTC has no matching ${name} (${kind}), so kernels cannot ${use}.`;
      if (!found) problems.push({ severity: "warning", message: lack, fix: withFix(message).fix });
    }
    await compile(KERNEL, { arch: "compute_75" });
    const toolchain = findToolchain({ major });
    const unreadable = toolchain?.includePaths.find((folder) => /[^ -~]/.test(folder));
    if (process.platform === "win32" && unreadable) {
      problems.push({
        severity: "warning",
        message: `NVRTC cannot open the headers in ${unreadable}: the path is not ASCII, and has no short name.`,
        fix: "Set CUDA_NODE_HOME to a folder such as C:\\cuda-node, and run `npx cuda-node install`.",
      });
    }
    return toolchain ? { toolchain } : null;
  },

  async link() {
    const { compile, link } = await import("@cuda-node/core");
    const { major } = (await import("@cuda-node/core/internal")).explainMajor();
    const found = (await import("@cuda-node/pathfinder")).findLibrary("nvJitLink", { major });
    // The compile check has warned of that.
    if (!found) return null;
    for (const options of [{ relocatable: true }, { output: "ltoir" }] as const) {
      await link(await Promise.all(TO_LINK.map((source) => compile(source, { arch: "sm_75", ...options }))));
    }
    return { path: found.path };
  },

  async run() {
    const gpu = (await import("@cuda-node/core")).Device.get();
    const elements = 1000;
    const values = gpu.zeros("i32", elements);
    (await gpu.compile(KERNEL)).kernels.square.launch({ threads: elements }, values, elements);
    const wrong = (await values.read()).findIndex((value, i) => value !== i * i);
    if (wrong >= 0) throw new Error(`The kernel ran, but element ${wrong} is wrong.`);
    return { device: gpu.name, elements };
  },

  async libraries(problems) {
    const { findLibrary, findProducts, loadLibrary } = await import("@cuda-node/pathfinder/internal");
    const { major } = (await import("@cuda-node/core/internal")).explainMajor();
    const loadable = findProducts(["all"], major).filter(({ pieces }) =>
      pieces.some(([kind]) => kind === "library"),
    );
    return loadable.map(({ name }) => {
      try {
        const { path, source } = loadLibrary(name, { major });
        return { name, found: { path, source } };
      } catch (error) {
        // One that is simply absent is no problem, as most programs need few of them.
        if (findLibrary(name, { major }))
          problems.push({ ...withFix((error as Error).message), severity: "warning" });
        return { name, found: null };
      }
    });
  },

  async product() {
    const gpu = (await import("@cuda-node/core")).Device.get();
    const { loadBindings, withContext } = await import("@cuda-node/core/extend");
    const cublas = loadBindings<typeof import("@cuda-node/bindings-13/cublas")>("cublas");
    // By columns, as cuBLAS has them: 2×3 times 3×2.
    const [a, b] = [Float32Array.of(1, 4, 2, 5, 3, 6), Float32Array.of(7, 9, 11, 8, 10, 12)].map((each) =>
      gpu.from(each),
    );
    const c = gpu.zeros("f32", 4);
    const handle = withContext(gpu, () => cublas.create());
    const { N } = cublas.cublasOperation_t;
    gpu.stream.enqueue({ name: "sgemm", reads: [a, b], writes: [c] }, (stream) => {
      cublas.setStream(handle, stream);
      cublas.sgemm(handle, N, N, 2, 2, 3, 1, a.address, 2, b.address, 3, 0, c.address, 2);
    });
    const [result, expected] = [`${await c.read()}`, "58,139,64,154"];
    if (result !== expected) throw new Error(`cuBLAS gave the product ${result}, and not ${expected}.`);
    const { MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL } = cublas.libraryPropertyType;
    const version = [MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL].map((part) => cublas.getProperty(part));
    return { device: gpu.name, version: version.join(".") };
  },
};

/** Runs one check in this process, and sends its outcome to the parent. */
export async function answer(name: CheckName, usualFix: string): Promise<void> {
  const problems: Problem[] = [];
  const result = await CHECKS[name](problems).catch((error: Error & { code?: string }) => {
    const message = error.message ?? String(error);
    const endsWithFix =
      /^(ERR_LIBRARY_NOT_FOUND|ERR_NO_DRIVER|CUDA_ERROR_)/.test(error.code ?? "") &&
      name !== "run" &&
      name !== "product";
    problems.push(
      endsWithFix && message.includes("\n")
        ? withFix(message)
        : { severity: "error", message, fix: usualFix },
    );
    return null;
  });
  process.send?.({ result, problems } satisfies Outcome<CheckName>, () => process.exit(0));
}

/** Pathfinder's and core's messages end with a line that says what to do. */
function withFix(message: string): Problem {
  const end = message.lastIndexOf("\n");
  const fix = message.slice(end + 1).replace(/^To fix this, (.)/, (_, first: string) => first.toUpperCase());
  return { severity: "error", message: message.slice(0, Math.max(end, 0)) || message, fix };
}
