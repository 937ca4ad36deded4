// Several processes each hold a vector on a GPU, and all end up with the sum. Usage: all-reduce.ts [ranks]
import { fork } from "node:child_process";
import { once } from "node:events";
import { Device, isAvailable } from "cuda-node";
import { Communicator } from "cuda-node/nccl";

const LENGTH = 1_000_000;
const [size = "2", rank, id] = process.argv.slice(2);

if (!isAvailable()) console.log("NCCL needs an NVIDIA GPU, and none was found.");
else if (id === undefined) await startRanks(Number(size));
else await runRank(id, Number(rank), Number(size));

async function startRanks(size: number): Promise<void> {
  // All ranks are on this machine, so nothing need listen beyond it.
  Object.assign(process.env, { NCCL_SOCKET_IFNAME: "lo", NCCL_IB_DISABLE: "1", NCCL_RAS_ENABLE: "0" });
  const id = Communicator.createId();
  const crowded = size > Device.list().length;
  const exits = Array.from({ length: size }, (_, rank) => {
    // NCCL lets ranks share a GPU only if it takes them for different machines.
    const env = crowded ? { ...process.env, NCCL_HOSTID: `rank-${rank}` } : process.env;
    return once(fork(process.argv[1], [String(size), String(rank), id], { env }), "exit");
  });
  if ((await Promise.all(exits)).some(([code]) => code !== 0)) process.exitCode = 1;
}

async function runRank(id: string, rank: number, size: number): Promise<void> {
  const gpu = Device.get(rank % Device.list().length);
  using comm = await Communicator.create(gpu, { id, rank, size, timeout: 30_000 });
  using x = gpu.alloc("f32", LENGTH);
  x.fill(rank + 1);
  await comm.allReduce(x);

  const sum = (size * (size + 1)) / 2;
  if ((await x.read()).some((value) => value !== sum)) throw new Error(`Rank ${rank} has a wrong sum.`);
  console.log(`Rank ${rank} of ${size}: every element is ${sum}.`);
}
