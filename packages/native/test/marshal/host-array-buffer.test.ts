import { addon } from "@cuda-node/native/internal";
import { hostArrayBuffer } from "@cuda-node/native/internal/marshal";
import { runNode } from "@cuda-node/testing";
import { expect, test } from "vitest";

test("buffers over one address share its bytes, both ways", () => {
  const memory = new Uint8Array(new ArrayBuffer(6)).fill(1);
  const address = addon().addressOf(memory) + 2n;
  const [first, second] = [3, 2].map((length) => new Uint8Array(hostArrayBuffer(address, length)));
  first.fill(7);
  memory[3] = 9;
  expect([...memory]).toEqual([1, 1, 7, 9, 7, 1]);
  expect([...second]).toEqual([7, 9]);
});

test("memory is released once, after its last view has gone", async () => {
  const outcome = await runNode(
    `
    import { setTimeout as sleep } from "node:timers/promises";
    import { addon } from "@cuda-node/native/internal";
    import { hostArrayBuffer } from "@cuda-node/native/internal/marshal";
    const collect = async () => { gc(); await sleep(5); };
    globalThis.memory = new Uint8Array(new ArrayBuffer(64));
    const address = addon().addressOf(memory);
    const released = [];
    const release = (given) => released.push(given - address);

    globalThis.view = new Uint8Array(hostArrayBuffer(address, 64, release)).subarray(8);
    hostArrayBuffer(address + 1n, 0, release);
    while (released.length === 0) await collect();
    await collect();
    console.log(released.join());
    globalThis.view = hostArrayBuffer(address + 2n, 8, release);
    while (released.length === 1) await collect();
    await collect();
    process.on("exit", () => console.log(released.join()));`,
    { flags: ["--expose-gc"] },
  );
  expect(outcome).toMatchObject({ code: 0, stderr: "", stdout: "1\n1,0\n" });
});

test.each([
  [[4096, 8], TypeError, "address needs an address"],
  [[0n, 8], RangeError, "address needs an address that is not null"],
  [[-8n, 8], RangeError, "address needs an address"],
  [[2n ** 64n + 8n, 8], RangeError, "address needs an address"],
  [[4096n], TypeError, "byteLength needs a whole number of bytes, got undefined"],
  [[4096n, -1], RangeError, "byteLength needs a whole number of bytes, got -1"],
  [[4096n, 1.5], RangeError, "byteLength needs a whole number of bytes, got 1.5"],
  [[4096n, 8, {}], TypeError, "release needs a function, got an object"],
])("bad input %# is refused by name", (given, type, message) => {
  expect(() => hostArrayBuffer(...given)).toThrow(type);
  expect(() => hostArrayBuffer(...given)).toThrow(`hostArrayBuffer: ${message}`);
});

test.runIf(process.versions.node.startsWith("20."))("Node 20 refuses a buffer over 4 GiB", () => {
  expect(() => hostArrayBuffer(4096n, 2 ** 32 + 1)).toThrow(
    expect.objectContaining({ code: "ERR_UNSUPPORTED" }),
  );
});
