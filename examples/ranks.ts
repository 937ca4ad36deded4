// Runs a function in several processes, as the ranks of one communicator. The command's first argument says how many.
import { fork } from "node:child_process";
import { once } from "node:events";
import { Device, isAvailable } from "cuda-node";
import { Communicator } from "cuda-node/nccl";

export async function onEachRank(work: (comm: Communicator) => Promise<void>): Promise<void> {
  const [size = "2", rank, id] = process.argv.slice(2);
  if (!isAvailable()) return console.log("NCCL needs an NVIDIA GPU, and none was found.");
  if (id === undefined) return startRanks(Number(size));
  const gpu = Device.get(Number(rank) % Device.list().length);
  using comm = await Communicator.create(gpu, {
    id,
    rank: Number(rank),
    size: Number(size),
    timeout: 30_000,
  });
  await work(comm);
}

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
