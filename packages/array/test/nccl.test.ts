import { Device } from "@cuda-node/core";
import { Communicator } from "@cuda-node/core/nccl";
import { describeWith, gpu, nccl } from "@cuda-node/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as np from "../src/index.ts";

describeWith([gpu, nccl], "arrays in the calls of one rank", () => {
  let comm: Communicator;
  beforeAll(async () => {
    Object.assign(process.env, { NCCL_SOCKET_IFNAME: "lo", NCCL_IB_DISABLE: "1", NCCL_RAS_ENABLE: "0" });
    comm = await Communicator.create(Device.get(), { id: Communicator.createId(), rank: 0, size: 1 });
  }, 60_000);
  afterAll(() => comm.close());

  test("pending work comes first, views see the result, and earlier results do not", async () => {
    const into = np.asarray([9, 9, 9, 9]).reshape([2, 2]);
    const [before, view] = [into.add(1), into.get(1)];
    await comm.allReduce(np.arange(4, { dtype: "f64" }).reshape([2, 2]).mul(2).T, { into });
    expect(await view.toArray()).toEqual([2, 6]);
    expect([...(await before.read())]).toEqual([10, 10, 10, 10]);
  });

  test("a result that is recorded inside a group has the values from before it", async () => {
    const [x, y] = [np.ones(3), np.zeros(3)];
    let inside: np.NDArray;
    await Communicator.group(() => {
      comm.send(x, 0);
      comm.receive(y, 0);
      inside = y.add(5);
    });
    expect([await y.toArray(), await inside.toArray()]).toEqual([
      [1, 1, 1],
      [5, 5, 5],
    ]);
  });

  test("a view with gaps cannot be written", () => {
    expect(() => comm.allReduce(np.ones([2, 2]).T)).toThrow("must be contiguous");
  });
});
