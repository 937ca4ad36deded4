import type * as Curand from "@cuda-node/bindings-13/curand";
import { expect, test } from "vitest";
import { driver, noted, utils } from "../../src/bindings.ts";
import { newStream } from "../../src/gpu.ts";
import { describeLibrary } from "../../src/maths/families.ts";
import { owned, room } from "../../src/maths/storage.ts";

const curand = noted<typeof Curand>("curand");
const { PSEUDO_PHILOX4_32_10: PHILOX, QUASI_SOBOL32, QUASI_SOBOL64 } = curand.curandRngType_t;
const COUNT = 1 << 16;

const generator = (type: number, create = curand.createGenerator) =>
  owned(create(type), curand.destroyGenerator);

function drawn<Values extends ArrayBufferView>(values: Values, draw: (address: bigint) => void): Values {
  const address = room(values.byteLength);
  draw(address);
  driver.ctxSynchronize();
  driver.memcpyDtoH(values, address, values.byteLength);
  return values;
}

const LOG_NORMAL = [Math.exp(0.125), (Math.exp(0.25) - 1) * Math.exp(0.25)];

describeLibrary("curand", ["generatePoissonMethod"], () => {
  test.each([
    ["generateUniform", Float32Array, [], [0.5, 1 / 12]],
    ["generateUniformDouble", Float64Array, [], [0.5, 1 / 12]],
    ["generateNormal", Float32Array, [3, 2], [3, 4]],
    ["generateNormalDouble", Float64Array, [3, 2], [3, 4]],
    ["generateLogNormal", Float32Array, [0, 0.5], LOG_NORMAL],
    ["generateLogNormalDouble", Float64Array, [0, 0.5], LOG_NORMAL],
    ["generatePoisson", Uint32Array, [7], [7, 7]],
  ] as const)("%s has its mean and variance on both sides", (name, Values, parameters, [mean, variance]) => {
    const draw = (made: bigint, output: unknown) =>
      (curand[name] as (...values: unknown[]) => void)(made, output, COUNT, ...parameters);
    const onHost = new Values(COUNT);
    draw(generator(PHILOX, curand.createGeneratorHost), onHost);
    for (const values of [onHost, drawn(new Values(COUNT), (address) => draw(generator(PHILOX), address))]) {
      const average = (term: (value: number) => number) =>
        [...values].reduce((a, b) => a + term(b), 0) / COUNT;
      expect(average((value) => value) / mean).toBeCloseTo(1, 1);
      expect(average((value) => (value - mean) ** 2) / variance).toBeCloseTo(1, 1);
    }
  });

  test("Philox starts with its published word, and a seed and an offset mean the same on both sides", async () => {
    const [device, host] = [generator(PHILOX), generator(PHILOX, curand.createGeneratorHost)];
    const next = () => drawn(new Uint32Array(8), (address) => curand.generate(device, address, 8));
    curand.setStream(device, newStream());
    curand.setGeneratorOrdering(device, curand.curandOrdering_t.PSEUDO_DEFAULT);
    expect(next()[0]).toBe(0x6627e8d5);
    for (const made of [device, host]) {
      curand.setPseudoRandomGeneratorSeed(made, 2n ** 63n + 5n);
      curand.setGeneratorOffset(made, 1000);
      curand.generateSeeds(made);
    }
    await curand.promises.generateSeeds(device);
    const onHost = new Uint32Array(8);
    curand.generate(host, onHost, 8);
    expect(next()).toEqual(onHost);
    expect(() => curand.generate(device, onHost, 8)).toThrow("generate: outputPtr needs an address");
    expect(() => curand.generate(host, room(32), 8)).toThrow("generate: outputPtr needs a Uint32Array");
  });

  test("Sobol's first dimension halves the interval, as its direction vectors say", () => {
    const [narrow, wide] = [generator(QUASI_SOBOL32), generator(QUASI_SOBOL64)];
    curand.setQuasiRandomGeneratorDimensions(narrow, 1);
    expect([...drawn(new Uint32Array(4), (address) => curand.generate(narrow, address, 4))]).toEqual(
      [0, 2, 3, 1].map((k) => k * 2 ** 30),
    );
    expect(drawn(new BigUint64Array(2), (address) => curand.generateLongLong(wide, address, 2))[1]).toBe(
      2n ** 63n,
    );
    const first = (address: bigint) => utils.hostArrayBuffer(address, 8);
    const { DIRECTION_VECTORS_32_JOEKUO6, DIRECTION_VECTORS_64_JOEKUO6 } = curand.curandDirectionVectorSet_t;
    expect([...new Uint32Array(first(curand.getDirectionVectors32(DIRECTION_VECTORS_32_JOEKUO6)))]).toEqual([
      2 ** 31,
      2 ** 30,
    ]);
    expect([
      ...new BigUint64Array(first(curand.getDirectionVectors64(DIRECTION_VECTORS_64_JOEKUO6))),
    ]).toEqual([2n ** 63n]);
    for (const address of [curand.getScrambleConstants32(), curand.getScrambleConstants64()])
      expect(new BigUint64Array(first(address))[0]).not.toBe(0n);
  });

  test("it makes a distribution for kernels, knows its version, and refuses an odd count of normals", () => {
    curand.destroyDistribution(curand.createPoissonDistribution(4));
    const [major, minor, patch] = [0, 1, 2].map((part) => curand.getProperty(part));
    expect(curand.getVersion()).toBe(1000 * major + 100 * minor + patch);
    expect(() =>
      curand.generateNormal(generator(curand.curandRngType_t.PSEUDO_XORWOW), room(12), 3, 0, 1),
    ).toThrow("CURAND_STATUS_LENGTH_NOT_MULTIPLE");
  });
});
