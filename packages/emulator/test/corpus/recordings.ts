import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { bytesOf, type Case, type Result, type Tolerance, type Values } from "./case.ts";
import type { Major } from "./compile.ts";

/** Each output is a hash if it must be exact, and its bytes in base64 if it has a tolerance. */
export interface Recording {
  readonly status?: number;
  readonly printed?: string;
  readonly outputs: readonly string[];
}

/** A case is under its name, and also under `name @12` if NVRTC 12's code gave another result. */
export type Recordings = Record<string, Recording>;

const FORMAT = 1;
export const FOLDER = new URL("generated/", import.meta.url);

export function readRecordings(group: string): Recordings {
  const { format, results } = JSON.parse(readFileSync(new URL(`${group}.json`, FOLDER), "utf8"));
  if (format !== FORMAT) throw new Error(`${group}.json has format ${format}, not ${FORMAT}.`);
  return results;
}

export function writeRecordings(file: URL | string, recordedOn: string, results: Recordings): void {
  const command = "node --import tsx packages/emulator/scripts/record-corpus.ts";
  const head = JSON.stringify({ format: FORMAT, command, recordedOn }).slice(0, -1);
  const lines = Object.entries(results).map((entry) => entry.map((part) => JSON.stringify(part)).join(":"));
  writeFileSync(file, `${head},"results":{\n${lines.join(",\n")}\n}}\n`);
}

export function recordingFor(
  recordings: Recordings,
  { name }: Pick<Case, "name">,
  major: Major,
): Recording | undefined {
  return recordings[`${name} @${major}`] ?? recordings[name];
}

export function record(
  { tolerance }: Pick<Case, "tolerance">,
  { status, printed, outputs }: Result,
): Recording {
  return {
    status: status || undefined,
    printed: printed || undefined,
    outputs: outputs.map((values) =>
      tolerance ? Buffer.from(bytesOf(values)).toString("base64") : hash(values),
    ),
  };
}

/** Which NaN a double operation gives is not part of what the emulator promises. */
function hash(values: Values): string {
  const plain =
    values instanceof Float64Array ? values.map((each) => (Number.isNaN(each) ? 1234.5 : each)) : values;
  return createHash("sha256").update(bytesOf(plain)).digest("base64").slice(0, 16);
}

/** How a result departs from its recording. Empty if it matches. */
export function departures(subject: Pick<Case, "tolerance">, result: Result, recording: Recording): string[] {
  const { tolerance } = subject;
  const [actual, expected] = [record(subject, result), recording].map(({ status, printed, outputs }) =>
    JSON.stringify({ status, printed, outputs: tolerance ? outputs.length : outputs }),
  );
  if (actual !== expected) return [`got ${actual}, recorded ${expected}`];
  if (!tolerance) return [];
  return result.outputs.flatMap((values, index) => {
    const recorded = values.slice();
    bytesOf(recorded).set(Buffer.from(recording.outputs[index], "base64"));
    return [...values.keys()]
      .filter((at) => !isWithin(values, recorded, at, tolerance))
      .map((at) => `element ${at} is ${values[at]}, recorded ${recorded[at]}`);
  });
}

function isWithin(
  values: Values,
  recorded: Values,
  at: number,
  { ulps = 0, absolute = 0 }: Tolerance,
): boolean {
  const [a, b] = [Number(values[at]), Number(recorded[at])];
  if (!Number.isFinite(a) || !Number.isFinite(b)) return Object.is(a, b);
  return Math.abs(a - b) <= absolute || Math.abs(Number(rank(values, at) - rank(recorded, at))) <= ulps;
}

/** A float's place in the order of all floats of its width. */
export function rank(values: Values, at: number): bigint {
  const bytes = bytesOf(values.subarray(at, at + 1));
  const bits = bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  const sign = 1n << BigInt(8 * bytes.length - 1);
  return bits & sign ? sign - bits : bits;
}
