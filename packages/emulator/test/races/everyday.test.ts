import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { input, output, value } from "../corpus/case.ts";
import { toPtx } from "../corpus/compile.ts";
import { load } from "../corpus/run-on-machine.ts";
import { run } from "../engine/support.ts";

const text = readFileSync(new URL("everyday.cu", import.meta.url), "utf8");
const NAMES = Array.from(text.matchAll(/^TWINS\((\w+)/gm), ([, name]) => name);
const varied = Int32Array.from({ length: 2048 }, (_, at) => ((at + 1) * 7919) % 1009);

// From compute capability 10 on, NVRTC has another optimiser, which runs more loads ahead of their conditions.
describe.for([
  [12, "-arch=compute_60"],
  [12, "-arch=compute_120"],
  [13, "-arch=compute_80"],
  [13, "-arch=compute_100"],
] as const)("with NVRTC %i and %s", ([major, architecture]) => {
  const module = load(
    toPtx({ name: "everyday.cu", language: "cuda", text }, major, [architecture, "-lineinfo"]),
  );
  const faultOf = (name) => {
    const list = [input(varied), output(new Int32Array(2048)), value(Int32Array.of(200))];
    return run(module, list, { name, blocks: 4, threads: 64 }).fault?.message;
  };

  test.for(NAMES)("%s raises no alarm", (name) => expect(faultOf(`right_${name}`)).toBeUndefined());

  test.for(NAMES)("the twin of %s does", (name) =>
    expect(faultOf(`wrong_${name}`) ?? "").toMatch(/everyday\.cu:\d+.*(data race|never written)/),
  );
});
