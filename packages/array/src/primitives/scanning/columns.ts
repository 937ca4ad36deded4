// Scans the middle axis of `[outer, length, inner]`. A thread walks down one column, or one part of it if they are few.
import { status } from "@cuda-node/core";
import { TYPES } from "@cuda-node/kernels/internal";
import { READ, WRITTEN } from "../../emit/code.ts";
import type { Block } from "../../graph/block.ts";
import { storedNode } from "../../record/nodes.ts";
import { Inputs, type InputText, itemsIn } from "../inputs.ts";
import type { KernelText } from "../kernel.ts";
import { foldRows } from "./folds.ts";
import { scanRows } from "./rows.ts";
import { ofStates, type Scanner, scannerText } from "./scanners.ts";

const THREADS = 128;
const HELD_BYTES = 64;
/** For each multiprocessor: the columns that keep memory busy, and the threads to aim for when there are fewer. */
const ENOUGH_COLUMNS = 192;
const WANTED_THREADS = 8192;
/** Three launches take longer than a walk down a column of this length. */
const SHORT_COLUMN = 256;
const LEAST_PART = 16;

/** With `totalling` it writes only the total of each part, and those of a column lie together. */
function write(scanner: Scanner, totalling: boolean, batch: number, text: InputText): KernelText {
  const reports = scanner.fault?.length ? [status(scanner.fault)] : [];
  return {
    signature: ["u64", "u64", "u64", "u64", "u64", "u32", READ, WRITTEN, ...reports],
    libraries: [scanner.library ?? {}],
    code: `${scannerText(scanner)}
const int THREADS = ${THREADS}, V = 1, BATCH = ${batch};
const bool TOTALLING = ${totalling};

extern "C" __global__ void __launch_bounds__(THREADS) np_scan_columns(
    ${text.parameters}I outer, I length, I inner, I parts, I partLength, unsigned extra, const S* totals, void* out${reports.length > 0 ? ", unsigned long long* status" : ""}) {
  ${text.reading}
  const Combine combine{${reports.length > 0 ? "status" : ""}};
  const I thread = (I)blockIdx.x * THREADS + threadIdx.x, band = thread / inner, column = thread - band * inner;
  const I slab = band / parts, part = band - slab * parts, first = part * partLength;
  if (slab >= outer) return;
  const I place = (slab * inner + column) * parts + part;
  I at = (slab * length + first) * inner + column;
  E* results = (E*)out + at + (slab + 1) * extra * inner;
  bool hasAny = !TOTALLING && part > 0;
  S state;
  if (hasAny) state = totals[place - 1];
  else if (!TOTALLING && extra) *(results - inner) = initial();
#pragma unroll 1
  for (long long left = min(partLength, length - first); left > 0; left -= BATCH) {
    const int count = min(left, (long long)BATCH);
    Raw raw[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++)
      if (i < count) raw[i] = fetch(at + i * inner, 0, 0);
#pragma unroll
    for (int i = 0; i < BATCH; i++, at += inner, results += inner) {
      if (i == count) break;
      const S next = start(input0(raw[i], 0, at));
      state = i > 0 || hasAny ? combine(state, next) : next;
      if (!TOTALLING) *results = finish(state);
    }
    hasAny = true;
  }
  if (TOTALLING) ((S*)out)[place] = state;
}`,
  };
}

type Sides = readonly [outer: number, length: number, inner: number];

/** How much of a column one thread takes. */
function partLengthFor({ engine }: Inputs, [outer, length, inner]: Sides): number {
  const { multiprocessors } = engine.gpu.properties;
  const columns = outer * inner;
  if (length <= SHORT_COLUMN || columns >= ENOUGH_COLUMNS * multiprocessors) return length;
  return Math.ceil((length * columns) / (WANTED_THREADS * multiprocessors) / LEAST_PART) * LEAST_PART;
}

/** Launches a thread for each part. With no `totals` before each, it writes those instead. */
function walk(
  scanner: Scanner,
  inputs: Inputs,
  sides: Sides,
  partLength: number,
  to: Block,
  totals?: Block | bigint,
  extra = 0,
): void {
  const [outer, length, inner] = sides;
  const parts = Math.ceil(length / partLength);
  const totalling = totals === undefined;
  inputs.launch(
    "np_scan_columns",
    `${scanner.key} ${totalling}`,
    (text) => write(scanner, totalling, itemsIn(HELD_BYTES, inputs.bytes, 1), text),
    { grid: Math.ceil((outer * inner * parts) / THREADS), block: THREADS },
    [...sides, parts, partLength, extra, totals ?? 0n, to],
  );
}

export function scanColumns(
  scanner: Scanner,
  inputs: Inputs,
  sides: Sides,
  withInitial: boolean,
  out: Block,
): void {
  const { engine } = inputs;
  const { runner } = engine;
  const columns = sides[0] * sides[2];
  const partLength = partLengthFor(inputs, sides);
  const parts = Math.ceil(sides[1] / partLength);
  if (parts === 1) {
    walk(scanner, inputs, sides, partLength, out, 0n, Number(withInitial));
    return;
  }
  const states = ofStates(scanner);
  const [totals, running] = [0, 1].map(() => runner.allocate(TYPES.u8, columns * parts * scanner.stateSize));
  walk(scanner, inputs, sides, partLength, totals);
  const stored = new Inputs(engine, [storedNode(states.result, columns * parts, totals)]);
  if (scanner.fault === undefined) scanRows(states, stored, columns, parts, false, running);
  else scanColumns(states, stored, [columns, parts, 1], false, running);
  stored.release();
  walk(scanner, inputs, sides, partLength, out, running, Number(withInitial));
  runner.free(running);
}

function totalParts(scanner: Scanner, inputs: Inputs, sides: Sides): [Block, parts: number] {
  const [outer, length, inner] = sides;
  const partLength = partLengthFor(inputs, sides);
  const parts = Math.ceil(length / partLength);
  const totals = inputs.engine.runner.allocate(scanner.result, outer * inner * parts);
  walk(scanner, inputs, sides, partLength, totals);
  return [totals, parts];
}

/** The total of each column, for a scanner whose states are its results. It releases the inputs. */
export function foldColumns(scanner: Scanner, inputs: Inputs, sides: Sides): Block {
  const { engine } = inputs;
  const [outer, length, inner] = sides;
  const [totals, parts] =
    inner === 1 ? foldRows(scanner, inputs, outer, length) : totalParts(scanner, inputs, sides);
  inputs.release();
  if (parts === 1) return totals;
  const stored = new Inputs(engine, [storedNode(scanner.result, outer * inner * parts, totals)]);
  return foldColumns(scanner, stored, [outer * inner, parts, 1]);
}
