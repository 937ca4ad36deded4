import { mathsLibrary } from "./maths.ts";
import { type Annotations, out } from "./notes.ts";

const drawn = (length: string) => ({ as: "numbers", side: { madeAs: "generator" }, length }) as const;

export const curand: Annotations = {
  ...mathsLibrary("curand"),
  file: "curand",
  error: "CurandError",
  statuses: "curandStatus_t",
  hot: "",
  unusable: "GenerateBinomial.*",
  functions: {
    CreateGenerator: { generator: { as: "sidedHandle", onHost: false } },
    CreateGeneratorHost: { generator: { as: "sidedHandle", onHost: true } },
    "Generate.*": { outputPtr: drawn("n|num") },
    // These tables are the library's own, in host memory.
    "Get(DirectionVectors|ScrambleConstants).*": { "vectors|constants": { ...out, target: "void*" } },
  },
  blocking: ["GenerateSeeds"],
};
