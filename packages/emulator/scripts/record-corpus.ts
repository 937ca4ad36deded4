// Runs the corpus on a real GPU of compute capability 9.0, and writes what the emulator's tests replay.
// node --import tsx packages/emulator/scripts/record-corpus.ts [group...] [--out FOLDER]

import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual, parseArgs, promisify } from "node:util";
import * as driver from "@cuda-node/bindings-13/driver";
import { DriverError } from "@cuda-node/native";
import type { Case, Result } from "../test/corpus/case.ts";
import { CORPUS } from "../test/corpus/cases.ts";
import { MAJORS, type Major, NVRTC, perSource, toPtx } from "../test/corpus/compile.ts";
import { FOLDER, type Recordings, record, writeRecordings } from "../test/corpus/recordings.ts";
import {
  runTextureCase,
  TEXTURE_CASES,
  TEXTURE_SOURCE,
  type TextureCase,
} from "../test/corpus/texture-cases.ts";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { out: { type: "string", default: fileURLToPath(FOLDER) }, alone: { type: "string" } },
});
const SEPARATOR = "\n-- result --\n";

driver.init(0);
const device = driver.deviceGet(0);
driver.ctxSetCurrent(driver.devicePrimaryCtxRetain(device));
const used = new Set<Major>();
const loader = (major: Major) =>
  perSource((source) => {
    used.add(major);
    return driver.moduleLoadData(toPtx(source, major));
  });
const modules = { 12: loader(12), 13: loader(13) };

function run(subject: Case, major: Major): Result {
  const kernel = driver.moduleGetFunction(modules[major](subject.source), subject.kernel);
  const list = subject.arguments().map(({ role, values }) => {
    const address = role === "value" ? undefined : driver.memAlloc(values.byteLength);
    if (address) driver.memcpyHtoD(address, values, values.byteLength);
    return { role, values, address };
  });
  const passed = list.map(({ values, address }) => address ?? values);
  driver.launchKernel(kernel, ...subject.grid, ...subject.block, subject.shared ?? 0, null, passed);
  try {
    driver.ctxSynchronize();
  } catch (error) {
    if (!subject.isolated || !(error instanceof DriverError) || !error.status) throw error;
    return { status: error.status, printed: "", outputs: [] };
  }
  for (const { values, address } of list) {
    if (!address) continue;
    driver.memcpyDtoH(values, address, values.byteLength);
    driver.memFree(address);
  }
  const outputs = list.filter(({ role }) => role === "output").map(({ values }) => values);
  return { status: 0, printed: "", outputs };
}

/** A fault spoils the whole process, and the driver prints straight to its standard output. */
async function recordAlone({ name }: Case): Promise<Recordings> {
  const command = [...process.execArgv, process.argv[1], "--alone", name];
  const [printed, json] = (await promisify(execFile)(process.execPath, command)).stdout.split(SEPARATOR);
  return { [name]: { ...JSON.parse(json), printed: printed || undefined } };
}

function recordBothMajors(
  subject: Pick<Case, "name" | "tolerance">,
  resultOf: (major: Major) => Result,
): Recordings {
  const [older, newer] = MAJORS.map((major) => record(subject, resultOf(major)));
  return {
    [subject.name]: newer,
    ...(isDeepStrictEqual(older, newer) ? {} : { [`${subject.name} @12`]: older }),
  };
}

function recordCase(subject: Case): Recordings | Promise<Recordings> {
  if (subject.isolated) return recordAlone(subject);
  if (subject.source.language === "ptx") return { [subject.name]: record(subject, run(subject, 13)) };
  return recordBothMajors(subject, (major) => run(subject, major));
}

function recordTexture(subject: TextureCase): Recordings {
  return recordBothMajors(subject, (major) =>
    runTextureCase(driver, modules[major](TEXTURE_SOURCE), subject),
  );
}

function describeMachine(): string {
  const compilers = [...used].sort().map((major) => Object.values(NVRTC[major].version()).join("."));
  return `${driver.deviceGetName(device)}, driver ${driver.driverGetVersion()}, NVRTC ${compilers.join(" and ")}`;
}

const alone = CORPUS.kernels.find(({ name }) => name === flags.alone);
if (alone) {
  const recording = record(alone, run(alone, 13));
  process.stdout.write(SEPARATOR + JSON.stringify(recording));
} else {
  for (const group of positionals.length > 0 ? positionals : [...Object.keys(CORPUS), "textures"]) {
    const parts = group === "textures" ? TEXTURE_CASES.map(recordTexture) : CORPUS[group].map(recordCase);
    const results = Object.assign({}, ...(await Promise.all(parts)));
    writeRecordings(join(flags.out, `${group}.json`), describeMachine(), results);
    console.log(`Recorded ${parts.length} ${group}.`);
  }
}
