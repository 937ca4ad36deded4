// Fits a linear model to rows that are split across processes, none of which sees the others'. Usage: least-squares.ts [ranks]
import * as np from "cuda-node/array";
import { onEachRank } from "./ranks.ts";

const [ROWS_EACH, FEATURES] = [250_000, 48];

await onEachRank(async (comm) => {
  const { device, rank, size } = comm;
  const truth = np.linspace(-1, 1, FEATURES, { device });
  const random = np.random.generator(rank);
  const x = random.normal(0, 1, [ROWS_EACH, FEATURES], { device });
  const y = x.matmul(truth).add(random.normal(0, 0.1, [ROWS_EACH], { device }));

  // Both sides of the normal equations are sums over the rows, so the ranks need only add theirs up.
  const [gram, moments] = [x.T.matmul(x), x.T.matmul(y)];
  await Promise.all([comm.allReduce(gram), comm.allReduce(moments)]);
  const weights = np.linalg.solve(gram, moments);

  const error = await weights.sub(truth).abs().max().item();
  if (!(error < 1e-3)) throw new Error(`Rank ${rank} is off by ${error}.`);
  console.log(
    `Rank ${rank} of ${size}: from ${size * ROWS_EACH} rows, no weight is off by more than ${error}.`,
  );
});
