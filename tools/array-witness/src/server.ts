// Node's end of the bridge. Each line of its input is the body of an async function, as a JSON string. The reply
// is a line of JSON with the result or the error, and then the bytes of the result's typed arrays.
import { createInterface } from "node:readline";
import * as np from "@cuda-node/array";
import { Device } from "@cuda-node/core";
import * as helpers from "./helpers.ts";

/** The arrays that Python holds, by number. */
const held = new Map<number, np.NDArray>();
let count = 0;

const scope = { np, Device, held, ...helpers };
const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

function encode(value: unknown, blobs: Uint8Array[]): unknown {
  if (value instanceof np.NDArray) {
    held.set(count, value);
    return { $array: [count++, value.dtype, value.shape] };
  }
  if (value instanceof Device) return { $device: value.index };
  if (typeof value === "bigint") return { $int: `${value}` };
  if (Object.is(value, -0)) return { $float: "-0" };
  if (typeof value === "number" && !Number.isFinite(value)) return { $float: `${value}` };
  if (Array.isArray(value)) return value.map((item) => encode(item, blobs));
  if (typeof value !== "object" || value === null) return value;
  if (!ArrayBuffer.isView(value))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, encode(field, blobs)]));
  blobs.push(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  return { $bytes: value.byteLength };
}

for await (const line of createInterface({ input: process.stdin })) {
  const blobs: Uint8Array[] = [];
  let reply: object;
  try {
    const run = new AsyncFunction(...Object.keys(scope), JSON.parse(line));
    reply = { value: (await run(...Object.values(scope))) ?? null };
  } catch (error) {
    reply = { error: (error as Error).name, message: (error as Error).message };
  }
  process.stdout.write(`${JSON.stringify(encode(reply, blobs))}\n`);
  for (const blob of blobs) process.stdout.write(blob);
}
