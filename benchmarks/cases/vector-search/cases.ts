// The vector-search example, beside its kernels driven by CuPy. The number in a name is the searches in
// flight, and the figure is the time per search: the latency with one, and the inverse of the rate with more.
// Over HTTP, the servers are node:http and aiohttp on uvloop, each on one thread, under the same client.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { serve } from "../../../examples/vector-search/service.ts";
import { VectorIndex } from "../../../examples/vector-search/vector-index.ts";
import { type Cases, defer, type GpuCase } from "../../harness/case.ts";
import { ratio } from "../../harness/targets.ts";
import { makeWorkload, timeSearches, type Workload } from "./workload.js";

type Turn = () => Promise<number>;

let shared: Workload | undefined;

function searching(
  limit: number,
  setUp: (index: VectorIndex, workload: Workload) => Turn | Promise<Turn>,
): GpuCase {
  return {
    once: true,
    targets: [ratio("core", "CuPy", limit)],
    async core(gpu) {
      shared ??= makeWorkload();
      const index = await VectorIndex.create(gpu, shared.vectors, shared.width);
      defer(() => index[Symbol.dispose]());
      const turn = await setUp(index, shared);
      for (let i = 0; i < shared.warmUps; i++) await turn();
      return turn;
    },
  };
}

function inProcess(inFlight: number): GpuCase {
  return searching(0.8, (index, workload) => {
    const search = (query: number) => index.search(workload.queries[query].vector, workload.k);
    return () => timeSearches(workload, new Array(inFlight).fill(search));
  });
}

function overHttp(inFlight: number): GpuCase {
  return searching(1, async (index, { queries, k, searches }) => {
    const { url, stop } = await serve(index);
    defer(stop);
    const args = [fileURLToPath(new URL("client.js", import.meta.url)), new URL(url).port, String(inFlight)];
    const client = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
    defer(() => client.kill());
    const figures = createInterface({ input: client.stdout })[Symbol.asyncIterator]();
    return async () => {
      client.stdin.write(`${JSON.stringify({ queries, k, searches })}\n`);
      const { done, value } = await figures.next();
      if (done) throw new Error("The client failed.");
      return Number(value);
    };
  });
}

export default {
  "in_process/1": inProcess(1),
  "in_process/32": inProcess(32),
  "over_http/1": overHttp(1),
  "over_http/32": overHttp(32),
} satisfies Cases;
