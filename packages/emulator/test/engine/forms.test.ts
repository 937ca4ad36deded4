import { version } from "@cuda-node/bindings-13/nvjitlink";
import { describeWith } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { firstArchitectureOf, formsOf } from "../../src/ptx/availability.ts";
import { INSTRUCTIONS } from "../../src/translate/instructions/index.ts";
import { Random } from "../corpus/random.ts";
import { load } from "../corpus/run-on-machine.ts";
import { complaintsAbout, moduleOf, statementFor } from "./assembler.ts";

const SAMPLES_OF_A_FORM = 40;
const ARCHITECTURES = [50, 53, 60, 61, 70, 72, 75, 80, 89, 90, 100];

const random = new Random("forms");
const opcodes = [...INSTRUCTIONS.keys()]
  .filter((name) => !["bra", "brx", "call"].includes(name))
  .flatMap((name) =>
    formsOf(name).flatMap(({ modifiers, types }) =>
      Array.from({ length: SAMPLES_OF_A_FORM }, () => {
        const slots = [...modifiers, ...types].filter(({ optional }) => !optional || random.below(2));
        return [name, ...slots.map(({ choices }) => random.pick([...choices.keys()]))].join(".");
      }),
    ),
  )
  // These need a function's parameter as their address.
  .filter((opcode) => !opcode.includes("::func"));

function statementsSince(architecture: number): string[] {
  const since = (opcode: string) => Math.max(ARCHITECTURES[0], firstArchitectureOf(opcode));
  return [...new Set(opcodes)].filter((opcode) => since(opcode) === architecture).map(statementFor);
}

/** One unknown modifier at the end keeps the assembler from going on to generate code, which is slow. */
function refusedAt(statements: readonly string[], architecture: number): Map<string, string> {
  const complaints = complaintsAbout(moduleOf([...statements, "ret.novel;"], architecture), architecture);
  expect(complaints).toContainEqual([statements.length + 2, "Unknown modifier '.novel'"]);
  const own = complaints.filter(([line]) => line >= 2 && line < statements.length + 2);
  return new Map(own.map(([line, complaint]) => [statements[line - 2], complaint]));
}

const assembler = {
  name: "the assembler of CUDA 13.4 or later",
  required: Boolean(process.env.CI),
  present: version().minor >= 4,
};

describeWith(assembler, "beside the assembler", () => {
  test.for(ARCHITECTURES)(
    "the forms that came with sm_%i suit both the assembler and the emulator",
    (architecture) => {
      const statements = statementsSince(architecture);
      expect(statements.length).toBeGreaterThan(0);
      expect([...refusedAt(statements, architecture)]).toEqual([]);
      expect(load(moduleOf(statements, architecture)).kernels.get("k")?.needs()).toMatchObject({
        refusal: undefined,
      });
    },
  );

  test.for(ARCHITECTURES.slice(1))(
    "both refuse the forms of sm_%i in code for the architecture before",
    (architecture) => {
      const earlier = ARCHITECTURES[ARCHITECTURES.indexOf(architecture) - 1];
      const statements = statementsSince(architecture);
      const refused = refusedAt(statements, earlier);
      expect(statements.filter((statement) => !refused.has(statement))).toEqual([]);
      expect(() => load(moduleOf(statements, earlier))).toThrow(
        `needs sm_${architecture} or later, and the code is for sm_${earlier}`,
      );
    },
  );
});
