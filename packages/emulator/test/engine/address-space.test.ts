import { expect, test } from "vitest";
import { AddressSpace } from "../../src/machine/index.ts";
import { value } from "../corpus/case.ts";
import { assemble, run } from "./support.ts";

const device = { kind: "device" } as const;

test("a range must lie inside one live block", () => {
  const memory = new AddressSpace();
  const block = memory.allocate(100, device);
  memory.bytes(block.address + 96n, 4).fill(7);
  expect([...new Uint8Array(block.buffer, 95)]).toEqual([0, 7, 7, 7, 7]);
  expect(() => memory.bytes(block.address + 97n, 4)).toThrow(/out of bounds: offset 97 of the 100 bytes/);
  expect(() => memory.bytes(block.address - 1n, 1)).toThrow(/offset -1/);
  expect(() => memory.bytes(block.address + 2n ** 64n, 1)).toThrow(/in no allocation/);
  memory.free(block);
  expect(() => memory.bytes(block.address, 1)).toThrow(/freed memory/);
});

test("a freed address is never given out again, and stays invalid when its details are forgotten", () => {
  const memory = new AddressSpace();
  const addresses = Array.from({ length: 10_000 }, () => {
    const block = memory.allocate(8, device);
    memory.free(block);
    return block.address;
  });
  expect(new Set(addresses).size).toBe(10_000);
  expect(() => memory.bytes(addresses[0], 1)).toThrow(/freed or out of bounds/);
});

test("a size that the host cannot hold is out of memory", () => {
  expect(() => new AddressSpace().allocate(2 ** 52, device)).toThrow(expect.objectContaining({ status: 2 }));
});

test("revoking views detaches the buffer and keeps the contents", () => {
  const block = new AddressSpace().allocate(4, { kind: "pinned" });
  const view = new Uint8Array(block.buffer).fill(3);
  block.revokeViews();
  expect([view.length, ...new Uint8Array(block.buffer)]).toEqual([0, 3, 3, 3, 3]);
});

test("kernels and copies reach past 4 GiB in one block", () => {
  const module = assemble("add.s64 %out, %out, 0x100000000; mov.b32 %r0, 9; st.global.u8 [%out+5], %r0;");
  const { address } = module.memory.allocate(2 ** 32 + 8, device);
  expect(run(module, [value(BigUint64Array.of(address))]).fault).toBeUndefined();
  expect([5n, 2n ** 32n + 5n].map((offset) => module.memory.bytes(address + offset, 1)[0])).toEqual([0, 9]);
});
