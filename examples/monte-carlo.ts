// Prices an Asian call, which pays on a share's average price, by simulating many paths of that price.
// The geometric average has an exact answer, which checks the simulation. The arithmetic one has none.
import assert from "node:assert/strict";
import { pointer, struct } from "cuda-node";
import { kernel, type Memory, type Thread } from "cuda-node/kernels";
import { chooseDevice } from "./choose-device.ts";

const Option = struct({
  spot: "f32",
  strike: "f32",
  rate: "f32",
  volatility: "f32",
  years: "f32",
  fixings: "i32",
});

/** Every draw is a hash of its own number, so a path needs no stored generator. */
function normal(t: Thread, draw: bigint): number {
  let bits = BigInt.asUintN(64, (draw + 1n) * 0x9e3779b97f4a7c15n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  bits ^= bits >> 31n;
  const [u, v] = [t.f32((bits >> 40n) + 1n) / 2 ** 24, t.f32(bits & 0xffffffn) / 2 ** 24];
  return Math.sqrt(-2 * Math.log(u)) * Math.cos(2 * Math.PI * v);
}

/** Adds up a value and its square, with one pair of atomics for each block. */
function tally(t: Thread, sums: Memory<"f64">, value: number): void {
  const [sum, squares] = t.reduce([t.f64(value), t.f64(value) ** 2]);
  if (t.threadIdx.x > 0) return;
  t.atomicAdd(sums, 0, sum);
  t.atomicAdd(sums, 1, squares);
}

const { gpu, emulated } = chooseDevice();
using simulate = await kernel(
  [Option, pointer("f64"), pointer("f64")],
  (t, { spot, strike, rate, volatility, years, fixings }, arithmetic, geometric) => {
    const dt = years / fixings;
    let [growth, prices, growths] = [0, 0, 0];
    for (let fixing = 0; fixing < fixings; fixing++) {
      growth += (rate - volatility ** 2 / 2) * dt;
      growth += volatility * Math.sqrt(dt) * normal(t, BigInt(t.index.x) * BigInt(fixings) + BigInt(fixing));
      prices += spot * Math.exp(growth);
      growths += growth;
    }
    const discount = Math.exp(-rate * years);
    tally(t, arithmetic, discount * Math.max(prices / fixings - strike, 0));
    tally(t, geometric, discount * Math.max(spot * Math.exp(growths / fixings) - strike, 0));
  },
  { uses: () => ({ normal, tally }) },
).load(gpu);

const option = { spot: 100, strike: 105, rate: 0.04, volatility: 0.3, years: 1, fixings: 12 };
const paths = emulated ? 2 ** 13 : 2 ** 26;

using arithmeticSums = gpu.zeros("f64", 2);
using geometricSums = gpu.zeros("f64", 2);
const milliseconds = await gpu.stream.time(() => {
  simulate.launch({ grid: paths / 256, block: 256 }, option, arithmeticSums, geometricSums);
});
const arithmetic = estimate(await arithmeticSums.read());
const geometric = estimate(await geometricSums.read());
const exact = exactGeometricPrice();

console.log(`${paths.toLocaleString("en")} paths on ${gpu.name} in ${milliseconds.toFixed(1)} ms`);
console.log(`Arithmetic: ${arithmetic.text}`);
console.log(`Geometric:  ${geometric.text}, exactly ${exact.toFixed(4)}`);
assert(Math.abs(geometric.price - exact) < 4 * geometric.error, "The simulation missed the exact price.");
assert(arithmetic.price > geometric.price, "An arithmetic mean is never below the geometric one.");

function estimate([sum, squares]: Float64Array) {
  const price = sum / paths;
  const error = Math.sqrt((squares / paths - price ** 2) / paths);
  return { price, error, text: `${price.toFixed(4)} ± ${error.toFixed(4)}` };
}

/** The logarithm of the geometric average is normal, so its payoff is an integral in one dimension. */
function exactGeometricPrice(): number {
  const { spot, strike, rate, volatility, years, fixings: n } = option;
  const mean = ((rate - volatility ** 2 / 2) * years * (n + 1)) / (2 * n);
  const deviation = (volatility / n) * Math.sqrt((years * (n + 1) * (2 * n + 1)) / 6);
  const dz = 1e-3;
  let payoff = 0;
  for (let z = -10; z < 10; z += dz) {
    const density = Math.exp(-(z ** 2) / 2) / Math.sqrt(2 * Math.PI);
    payoff += Math.max(spot * Math.exp(mean + deviation * z) - strike, 0) * density * dz;
  }
  return payoff * Math.exp(-rate * years);
}
