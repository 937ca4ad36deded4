import { type Device, pointer, StridedView, typeInfo } from "@cuda-node/core";
import { compileKernels, kernel, ndarray } from "../../src/index.ts";
import { cast, checked, Failure, gridOf, memoryOf, thread } from "../reference.ts";
import { Dice } from "./dice.ts";
import { program } from "./programs.ts";
import { BIGINTS, FRACTIONS, LENGTH, LOG_LENGTH, MEMORIES, NUMBERS, SCALARS } from "./values.ts";

// All the memories lie in one buffer, with gaps in which a stray write would show.
const GAP = 64;
let size = GAP;
const PARTS = [
  ...Object.keys(MEMORIES).map((type) => [`m_${type}`, type, LENGTH]),
  ["numbers", "f64", LOG_LENGTH],
  ["bigints", "i64", LOG_LENGTH],
].map(([name, type, length]) => {
  const start = size;
  size += typeInfo(type).size * length + GAP;
  return { name, type, length, start, end: size - GAP };
});
const UNDER_GRID = PARTS.findIndex(({ name }) => name === "m_i32");
const SIGNATURE = [
  ...PARTS.map(({ type }) => pointer(type)),
  ndarray("i32", 2),
  ...Object.values(SCALARS),
  "u8",
];

function sample(dice, type) {
  if (type === "bool") return dice.below(2) === 1;
  const sign = dice.below(3) ? 1 : -1;
  if (/^[iu]64/.test(type)) return cast(type, BigInt(sign) * dice.pick(BIGINTS));
  const values = /^[iu]/.test(type) || dice.below(2) ? NUMBERS : FRACTIONS;
  return cast(
    type,
    sign *
      dice.pick([
        dice.below(9),
        dice.below(9),
        dice.pick(values),
        dice.pick(values),
        dice.below(2 ** 32) / 7,
      ]),
  );
}

const memoriesIn = (bytes) =>
  PARTS.map(({ type, length, start }) => memoryOf(type, length, bytes.buffer, start));

const INPUTS = Array.from({ length: 64 }, (_, seed) => {
  const [dice, bytes] = [new Dice(seed), new Uint8Array(size)];
  memoriesIn(bytes).forEach((memory, at) => {
    for (let i = 0; i < memory.length; i++) memory[i] = sample(dice, PARTS[at].type);
  });
  return bytes;
});

function differences(got, wanted) {
  if (Buffer.compare(got, wanted) === 0) return [];
  const [ours, theirs] = [got, wanted].map(memoriesIn);
  const shown = (value) => (Object.is(value, -0) ? "-0" : `${value}`);
  return PARTS.flatMap(({ name, length, start, end }, at) => [
    ...Array.from({ length }, (_, i) => [i, ours[at][i], theirs[at][i]])
      .filter(([, a, b]) => !Object.is(a, b))
      .map(([i, a, b]) => `${name}[${i}] is ${shown(a)}, and not ${shown(b)}`),
    ...([...got.subarray(start - GAP, start), ...got.subarray(end, end + GAP)].some(Boolean)
      ? [`a write beside ${name}`]
      : []),
  ]);
}

const hasChecks = (seed) => seed % 8 !== 7;

/** What is wrong with one launch. */
async function tried(gpu: Device, ready, reference, checks: boolean, dice: Dice, tally) {
  const input = dice.pick(INPUTS);
  const scalars = [...Object.values(SCALARS).map((type) => sample(dice, type)), 0];
  const wanted = input.slice();
  let failure: string | undefined;
  try {
    const memories = memoriesIn(wanted);
    reference(thread, ...memories, gridOf(memories[UNDER_GRID], [2, 4], [1, 2]), ...scalars);
  } catch (error) {
    if (!(error instanceof Failure) && !/Division by zero/.test(error.message)) throw error;
    failure = error instanceof Failure ? error.message : "A bigint is divided by zero";
  }
  if (failure && !checks) return undefined;
  tally[failure ? "failing" : "passing"]++;
  using buffer = gpu.from(input);
  let wrong: string[];
  try {
    const parts = PARTS.map(({ type, start, end }) => buffer.subarray(start, end).as(type));
    ready.launch(
      { threads: 1 },
      ...parts,
      new StridedView(parts[UNDER_GRID], [2, 4], { strides: [1, 2] }),
      ...scalars,
    );
    const got = await buffer.read({ into: new Uint8Array(size) });
    wrong = failure ? [`no error, and not "${failure}"`] : differences(got, wanted);
  } catch (error) {
    wrong = failure && error.message.includes(failure) ? [] : [`"${error.message}", and not "${failure}"`];
  }
  return wrong.length === 0
    ? undefined
    : `${wrong.join("; ")}, with ${Object.keys(SCALARS).map((name, at) => `${name} = ${scalars[at]}`)}`;
}

/** Compiles the seeds' functions as one module, and gives a report of each that differs from JavaScript. */
export async function compare(
  gpu: Device,
  seeds: number[],
  launches: number,
  tally,
  rewrite = (text) => text,
) {
  const programs = seeds.flatMap((seed) => {
    const texts = program(seed);
    texts.kernel = rewrite(texts.kernel);
    const definition = kernel(SIGNATURE, new Function(`return ${texts.kernel}`)(), {
      checks: hasChecks(seed),
    });
    try {
      void definition.source;
    } catch (error) {
      // Nothing bounds a variable's bigint as it goes round a loop.
      if (!/more than 128 bits/.test(error.message))
        throw new Error(`Seed ${seed}: ${error.stack}\n${texts.kernel}`);
      tally.refused++;
      return [];
    }
    return [{ seed, definition, ...texts }];
  });
  const kernels = Object.fromEntries(programs.map(({ seed, definition }) => [`seed${seed}`, definition]));
  using module = await gpu.load(await compileKernels(kernels, { cache: false }));
  // All the launches are queued before any is waited for.
  const reports = programs.map(async ({ seed, kernel: text, reference }) => {
    const [dice, fn] = [new Dice(~seed), new Function("checked", `return ${reference}`)(checked)];
    const ready = module.kernel(`seed${seed}`);
    tally.functions++;
    const outcomes = Array.from({ length: launches }, () =>
      tried(gpu, ready, fn, hasChecks(seed), dice, tally),
    );
    const wrong = (await Promise.all(outcomes)).find((outcome) => outcome !== undefined);
    return wrong === undefined ? [] : [`Seed ${seed}: ${wrong}\n${text}`];
  });
  return (await Promise.all(reports)).flat();
}
