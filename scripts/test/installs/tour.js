// Uses each part of arrays, kernels and the profiler that is loaded late, since a runtime or a bundler may lose track of it.
import { Device, pointer } from "cuda-node";
import * as np from "cuda-node/array";
import { kernel } from "cuda-node/kernels";
import { profile } from "cuda-node/profiler";

async function main() {
  const gpu = Device.get();
  const STEP = 10;
  const shift = kernel(
    [pointer("f32")],
    (t, x) => {
      const { x: i } = t.index;
      if (i < x.length) x[i] += STEP * i;
    },
    { uses: () => ({ STEP }) },
  );
  const ready = await shift.load(gpu);
  const x = np.asarray([1, 2, 3, 4], { dtype: "f32" });
  const trace = await profile(() => ready.launch({ threads: 4 }, x));

  const { unzipped } = await np.load(await np.saveBytes({ unzipped: x }, { format: "npz", compress: true }));
  const forNvcc = await gpu.compile(
    "#include <vector>\n__global__ void k() {}\nint main() { std::vector<int> v; }",
  );
  const diagonal = await np.sparse.coo({ shape: [2, 2], data: [2, 4], row: [0, 1], col: [0, 1] });
  const product = diagonal.matmul(np.asarray([3, 5]));
  return {
    shifted: await unzipped.toArray(),
    mapped: await np.map(x, (v) => (v > 20 ? v : -v)).toArray(),
    spectrum: await np.fft.rfft(x).real().toArray(),
    solved: await np.linalg.solve(diagonal.toDense(), product).toArray(),
    dot: await np.einsum("i,i", product, product).item(),
    shuffled: await np.sort(np.random.generator(1).permutation(np.asarray([7, 8, 9]))).toArray(),
    profiled: trace.work.some(({ kind }) => kind === "kernel"),
    kept: Object.keys(forNvcc.kernels),
  };
}

main().then((results) => console.log(JSON.stringify(results)));
