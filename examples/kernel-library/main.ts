// Measures a file's entropy with the library beside it. Nothing is compiled. Usage: main.ts [file]
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { chooseDevice } from "../choose-device.ts";
import { createByteCounter } from "./index.ts";

const bytes = await readFile(process.argv[2] ?? new URL(import.meta.url));
const { gpu } = chooseDevice();
using counter = await createByteCounter(gpu);
const counts = await counter.count(bytes);

const expected = new Array(256).fill(0);
for (const byte of bytes) expected[byte]++;
assert.deepEqual(counts, expected);

const shares = counts.filter((count) => count > 0).map((count) => count / bytes.length);
const entropy = shares.reduce((sum, share) => sum - share * Math.log2(share), 0);
console.log(`${bytes.length} bytes, counted on ${gpu.name}: ${entropy.toFixed(3)} bits of entropy in each.`);
