// Prices an Asian call, which pays on a share's average price, by simulating many paths of that price.
// The geometric average has an exact answer, which checks the simulation. The arithmetic one has none.
import assert from "node:assert/strict";
import { chooseDevice } from "./choose-device.ts";

const { gpu, emulated } = chooseDevice();
using module = await gpu.compile(`
  struct Option { float spot, strike, rate, volatility, years; int fixings; };

  // Every draw is a hash of its own number, so a path needs no stored generator.
  __device__ float normal(unsigned long long draw) {
    unsigned long long bits = (draw + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
    float u = ((bits >> 40) + 1) * 0x1p-24f, v = (bits & 0xffffff) * 0x1p-24f;
    return sqrtf(-2 * logf(u)) * cospif(2 * v);
  }

  // Adds up a value and its square, with one pair of atomics for each warp.
  __device__ void tally(double* sums, double value) {
    double square = value * value;
    for (int step = 16; step > 0; step /= 2) {
      value += __shfl_down_sync(0xffffffff, value, step);
      square += __shfl_down_sync(0xffffffff, square, step);
    }
    if (threadIdx.x % 32 == 0) atomicAdd(sums, value), atomicAdd(sums + 1, square);
  }

  __global__ void simulate(Option o, double* arithmetic, double* geometric) {
    unsigned long long path = blockIdx.x * blockDim.x + threadIdx.x;
    float dt = o.years / o.fixings, growth = 0, prices = 0, growths = 0;
    for (int fixing = 0; fixing < o.fixings; fixing++) {
      growth += (o.rate - o.volatility * o.volatility / 2) * dt;
      growth += o.volatility * sqrtf(dt) * normal(path * o.fixings + fixing);
      prices += o.spot * expf(growth);
      growths += growth;
    }
    float discount = expf(-o.rate * o.years);
    tally(arithmetic, discount * fmaxf(prices / o.fixings - o.strike, 0));
    tally(geometric, discount * fmaxf(o.spot * expf(growths / o.fixings) - o.strike, 0));
  }`);

const option = { spot: 100, strike: 105, rate: 0.04, volatility: 0.3, years: 1, fixings: 12 };
const paths = emulated ? 2 ** 13 : 2 ** 26;

using arithmeticSums = gpu.zeros("f64", 2);
using geometricSums = gpu.zeros("f64", 2);
const milliseconds = await gpu.stream.time(() => {
  module.kernels.simulate.launch({ grid: paths / 256, block: 256 }, option, arithmeticSums, geometricSums);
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
