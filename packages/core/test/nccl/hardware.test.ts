import { setTimeout as sleep } from "node:timers/promises";
import { describeWith, gpu, nccl, unsanitized } from "@cuda-node/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Peer, startPeer } from "../support/peer.ts";

const LOOPBACK = { NCCL_SOCKET_IFNAME: "lo", NCCL_IB_DISABLE: "1", NCCL_RAS_ENABLE: "0" };

describeWith([gpu, nccl], "NCCL between processes on one GPU", () => {
  const started = [];
  afterAll(() => Promise.all(started.map((peer) => peer.kill())));

  function startRank(rank) {
    // NCCL lets ranks share a GPU only if it takes them for different machines.
    started.push(startPeer({ env: { ...LOOPBACK, NCCL_HOSTID: `rank-${rank}` } }));
    return started.at(-1);
  }

  async function join(ranks, timeout = 25_000) {
    const id = await ranks[0].run((s) => s.Communicator.createId());
    const create = async (s, options) => {
      let turns = 0;
      const timer = setInterval(() => turns++, 1);
      s.comm = await s.Communicator.create(s.gpu, options).finally(() => clearInterval(timer));
      return turns;
    };
    return Promise.all(
      ranks.map((peer, rank) => peer.run(create, { id, rank, size: ranks.length, timeout })),
    );
  }

  describe.concurrent("at once", () => {
    describe("two ranks", { concurrent: false }, () => {
      let ranks: Peer[];
      let turns: number[];
      const onBoth = (fn, ...args) => Promise.all(ranks.map((peer) => peer.run(fn, ...args)));
      beforeAll(async () => {
        ranks = [0, 1].map(startRank);
        // Joining is many times slower under compute-sanitizer.
        turns = await join(ranks, 110_000);
      });

      test("timers ran while they joined", () => {
        expect(Math.min(...turns)).toBeGreaterThan(10);
      });

      test.each(["i8", "u8", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"])(
        "allReduce has every operator for %s",
        async (type) => {
          const reduce = async ({ gpu, comm }, type, expected) => {
            const x = gpu.from(comm.rank === 0 ? [2, 9, 1, 5] : [6, 3, 7, 5], { type });
            const into = gpu.zeros(type, 4);
            const wrong = [];
            for (const [op, values] of Object.entries(expected)) {
              await comm.allReduce(x, { op, into });
              if (String(await into.read()) !== String(await gpu.from(values, { type }).read()))
                wrong.push(op);
            }
            return wrong;
          };
          const expected = {
            sum: [8, 12, 8, 10],
            product: [12, 27, 7, 25],
            min: [2, 3, 1, 5],
            max: [6, 9, 7, 5],
            avg: [4, 6, 4, 5],
          };
          expect(await onBoth(reduce, type, expected)).toEqual([[], []]);
        },
      );

      test("reduce changes only the root, and takes vectors by component", async () => {
        const results = await onBoth(async ({ gpu, comm }) => {
          const x = gpu.from(Float32Array.of(1, 2, 3, 4 + comm.rank));
          await comm.reduce(x.as("f32x2"), { root: 1 });
          return x.read();
        });
        expect(results).toEqual([
          [1, 2, 3, 4],
          [2, 4, 6, 9],
        ]);
      });

      test("broadcast moves a type that NCCL lacks", async () => {
        const results = await onBoth(async ({ gpu, comm }) => {
          const x = gpu.from(Int16Array.of(comm.rank, -7, 300 * comm.rank, 2));
          await comm.broadcast(x, { root: 1 });
          return x.read();
        });
        expect(results).toEqual(Array(2).fill([1, -7, 300, 2]));
      });

      test("allGather and reduceScatter work apart and in place", async () => {
        const results = await onBoth(async ({ gpu, comm }) => {
          const part = gpu.from(Int32Array.of(comm.rank + 1, 10 * (comm.rank + 1)));
          const whole = gpu.zeros("i32", 4);
          const own = whole.subarray(2 * comm.rank, 2 * comm.rank + 2);
          const calls = [comm.allGather(part, whole), comm.reduceScatter(whole, part)];
          calls.push(
            comm.reduceScatter(whole, own),
            comm.allGather(own, whole),
            comm.allReduce(whole.subarray(4)),
          );
          await Promise.all(calls);
          return [await part.read(), await whole.read()].map(String);
        });
        expect(results).toEqual([
          ["2,20", "2,20,4,40"],
          ["4,40", "2,20,4,40"],
        ]);
      });

      test("a group swaps buffers, after writes that were asked for inside it", async () => {
        const results = await onBoth(async ({ gpu, comm, Communicator }) => {
          const [mine, theirs] = [gpu.zeros("u32", 1 << 20), gpu.zeros("u32", 1 << 20)];
          await Communicator.group(() => {
            comm.send(mine, 1 - comm.rank);
            comm.receive(theirs, 1 - comm.rank);
            mine.fill(5 + comm.rank, { stream: gpu.createStream() });
            mine.close();
          });
          return [...new Set(await theirs.read())];
        });
        expect(results).toEqual([[6], [5]]);
      });

      test("work on other streams is ordered round a collective that nobody has awaited", async () => {
        const results = await onBoth(async ({ gpu, comm }) => {
          const [x, copy] = [gpu.alloc("f32", 1 << 22), gpu.alloc("f32", 1 << 22)];
          if (comm.rank === 1) await new Promise((resolve) => setTimeout(resolve, 300));
          x.fill(comm.rank + 1, { stream: gpu.createStream() });
          const reduced = comm.allReduce(x, { stream: gpu.createStream() });
          copy.copyFrom(x, { stream: gpu.createStream() });
          const values = [...new Set(await copy.read())];
          await reduced;
          return values;
        });
        expect(results).toEqual([[3], [3]]);
      });

      test("a send arrives though its process closes and ends at once", async () => {
        const receiving = ranks[1].run(async ({ gpu, comm }) => {
          const x = gpu.zeros("i32", 1 << 20);
          await comm.receive(x, 0);
          comm.close();
          return [...new Set(await x.read())];
        });
        await ranks[0].run(({ gpu, comm }) => {
          void comm.send(gpu.from(new Int32Array(1 << 20).fill(42)), 1);
          comm.close();
        });
        expect(await Promise.all([ranks[0].finish(), receiving, ranks[1].finish()])).toEqual([0, [42], 0]);
      });
    });

    const reduceAlone = (s) => s.comm.allReduce(s.gpu.zeros("f32", 1 << 20));
    const stillComputes = ({ gpu }) => gpu.from(Int32Array.of(7)).read();

    describeWith(unsanitized, "a rank that fails", () => {
      test("killing one rank makes the other reject, long before the timeout", async () => {
        const ranks = [0, 1].map(startRank);
        await join(ranks, 600_000);
        const pending = ranks[0].run(reduceAlone).catch((error) => error);
        await sleep(200);
        await ranks[1].kill();
        expect(await pending).toMatchObject({ name: "NcclError", message: expect.stringContaining("died") });
        await expect(ranks[0].run(reduceAlone)).rejects.toMatchObject({ code: "ERR_ABORTED" });
        expect([await ranks[0].run(stillComputes), await ranks[0].finish()]).toEqual([[7], 0]);
      });

      test("a signal stops a collective that the other rank never joins", async () => {
        const ranks = [0, 1].map(startRank);
        await join(ranks);
        const abandon = (s) => s.comm.allReduce(s.gpu.zeros("f32", 8), { signal: AbortSignal.timeout(200) });
        await expect(ranks[0].run(abandon)).rejects.toMatchObject({ name: "TimeoutError" });
        expect([await ranks[0].run(stillComputes), await ranks[0].finish()]).toEqual([[7], 0]);
      });

      test("joining times out when a rank never comes, and the process can end", async () => {
        const alone = startRank(0);
        const wait = ({ gpu, Communicator }) =>
          Communicator.create(gpu, { id: Communicator.createId(), rank: 0, size: 2, timeout: 2000 });
        await expect(alone.run(wait)).rejects.toMatchObject({ code: "ERR_TIMEOUT" });
        expect(await alone.finish()).toBe(0);
      });
    });
  });
});
