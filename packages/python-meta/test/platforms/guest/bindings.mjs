// Usage: bindings.mjs <major>. Compiles through the bindings here, on an addon thread and in a worker.
import { once } from "node:events";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { findLibrary } from "@cuda-node/pathfinder";

const major = Number(process.argv[2]);
const nvrtc = await import(`@cuda-node/bindings-${major}/nvrtc`);

async function entryOf(name, compileProgram) {
  const program = nvrtc.createProgram(
    `extern "C" __global__ void ${name}(float* x) { *x = 1; }`,
    "k.cu",
    [],
    [],
  );
  await compileProgram(program, ["--gpu-architecture=compute_75"]);
  return /\.entry (\w+)/.exec(nvrtc.getPTX(program))[1];
}

if (isMainThread) {
  const before = findLibrary("nvrtc", { major });
  const entries = [
    await entryOf("here", nvrtc.compileProgram),
    await entryOf("thread", nvrtc.promises.compileProgram),
  ];
  const [worker] = await once(new Worker(new URL(import.meta.url), { argv: [major] }), "message");
  const target = `${process.platform}-${process.arch}`;
  console.log(JSON.stringify({ target, before, version: nvrtc.version(), entries, worker }));
  // Leaving in the middle of a compile must be quiet.
  entryOf("unfinished", nvrtc.promises.compileProgram);
  process.exit(0);
} else {
  const { source } = findLibrary("nvrtc", { major });
  parentPort.postMessage({ source, entry: await entryOf("worker", nvrtc.promises.compileProgram) });
}
