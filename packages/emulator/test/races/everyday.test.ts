import { describe, expect, test } from "vitest";
import { load } from "../corpus/run-on-machine.ts";
import { compileKernels, faultOfTwin, TWINS } from "./kernels.ts";

// From compute capability 10 on, NVRTC has another optimiser, which runs other loads ahead of their conditions.
describe.for([
  [12, "-arch=compute_60"],
  [12, "-arch=compute_120"],
  [13, "-arch=compute_80"],
  [13, "-arch=compute_100"],
] as const)("with NVRTC %i and %s", ([major, architecture]) => {
  const module = load(compileKernels("everyday.cu", major, architecture));
  const faultOf = (name) => faultOfTwin(module, name);

  test.for(TWINS)("%s raises no alarm", (name) => expect(faultOf(`right_${name}`)).toBeUndefined());

  test.for(TWINS)("the twin of %s does", (name) =>
    expect(faultOf(`wrong_${name}`) ?? "").toMatch(/everyday\.cu:\d+.*(data race|never written)/),
  );
});
