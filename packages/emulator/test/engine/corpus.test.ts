import { describeWith, gpu } from "@cuda-node/testing";
import { describe, expect, test } from "vitest";
import { INSTRUCTIONS } from "../../src/translate/instructions/index.ts";
import { CORPUS } from "../corpus/cases.ts";
import { MAJORS, type Major, perSource, toPtx } from "../corpus/compile.ts";
import { departures, readRecordings, recordingFor } from "../corpus/recordings.ts";
import { load, runOnMachine } from "../corpus/run-on-machine.ts";

const ptxOf = { 12: perSource((source) => toPtx(source, 12)), 13: perSource((source) => toPtx(source, 13)) };

function replay(
  group: string,
  major: Major,
  compile = ptxOf[major],
  cases = CORPUS[group],
  slice?: number,
): void {
  const recordings = readRecordings(group);
  const moduleOf = perSource((source) => load(compile(source)));
  test.for(cases)("$name", (subject, { skip }) => {
    const result = runOnMachine(moduleOf(subject.source), subject, slice);
    const recording = recordingFor(recordings, subject, major) ?? skip("It has not been recorded on a GPU.");
    expect(departures(subject, result, recording)).toEqual([]);
  });
}

function kernelsIn(...files: string[]) {
  return CORPUS.kernels.filter(({ source }) => files.includes(source.name));
}

describe("each instruction gives the H100's results", () => replay("instructions", 13));

describe("each product of matrices gives the H100's results", () => replay("matrices", 13));

describe.for(MAJORS)("what NVRTC %i compiles gives the H100's results", (major) => {
  for (const group of ["kernels", "maths", "programs"]) describe(group, () => replay(group, major));
});

describe("the results are the same", () => {
  const compiledWith = (...options: string[]) => perSource((source) => toPtx(source, 13, options));
  describe("in the shortest slices", () => replay("kernels", 13, ptxOf[13], kernelsIn("cooperation.cu"), 1));
  describe("in a debug build", () => {
    // There libcu++'s atomics check their address with instructions that are refused.
    const cases = kernelsIn("reductions.cu", "integers.cu", "libraries.cu").filter(
      ({ name }) => name !== "atomic_refs",
    );
    replay("kernels", 13, compiledWith("-G"), cases);
  });
  describe("for the oldest architecture", () =>
    replay(
      "kernels",
      13,
      compiledWith("-arch=compute_75"),
      kernelsIn("halves.cu").filter(({ name }) => name.startsWith("half")),
    ));
  // From this architecture on, NVRTC has another code generator.
  describe("for Blackwell", () => {
    const cases = CORPUS.kernels.filter(({ source }) => source.name !== "libraries.cu");
    replay("kernels", 13, compiledWith("-arch=compute_100", "-lineinfo"), cases);
  });
});

describeWith(gpu, "where cases can be recorded", () => {
  test.for(Object.keys(CORPUS))("all the %s are", (group) => {
    const recordings = readRecordings(group);
    expect(CORPUS[group].map(({ name }) => name).filter((name) => !recordings[name])).toEqual([]);
  });
});

test("every supported instruction is in a case", () => {
  const sources = new Set(Object.values(CORPUS).flatMap((cases) => cases.map(({ source }) => source)));
  const used = new Set(
    [...sources].flatMap((source) => ptxOf[13](source).match(/(?<=\s)[a-z]\w*(?=[.; ])/g) ?? []),
  );
  // These need the driver, and have their cases in the tests of textures.
  expect([...INSTRUCTIONS.keys()].filter((name) => !used.has(name))).toEqual(["tex", "tld4", "suld", "sust"]);
});
