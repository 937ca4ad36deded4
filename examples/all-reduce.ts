// Several processes each hold a vector on a GPU, and all end up with the sum. Usage: all-reduce.ts [ranks]
import { onEachRank } from "./ranks.ts";

const LENGTH = 1_000_000;

await onEachRank(async (comm) => {
  const { rank, size } = comm;
  using x = comm.device.alloc("f32", LENGTH);
  x.fill(rank + 1);
  await comm.allReduce(x);

  const sum = (size * (size + 1)) / 2;
  if ((await x.read()).some((value) => value !== sum)) throw new Error(`Rank ${rank} has a wrong sum.`);
  console.log(`Rank ${rank} of ${size}: every element is ${sum}.`);
});
