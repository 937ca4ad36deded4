import type { Installation } from "@cuda-node/pathfinder";
import { paint } from "../paint.ts";
import type { CheckName, Findings, Problem, Report } from "./report.ts";

const SECTIONS: {
  [Name in CheckName]: readonly [title: string, lines: (found: Findings[Name]) => string[]];
} = {
  addon: ["Addon", () => []],
  driver: [
    "Driver and GPUs",
    ({ path, cudaVersion, gpus }) => [
      `${path}, for CUDA ${cudaVersion}`,
      ...gpus.map(
        (gpu, index) =>
          `GPU ${index}: ${gpu.name}, compute capability ${gpu.computeCapability}, ${(gpu.memoryBytes / 2 ** 30).toFixed(1)} GiB`,
      ),
    ],
  ],
  installations: [
    "Installations",
    ({ found, passedOver }) => [
      ...(found.length > 0 ? found.flatMap(describe) : ["none"]),
      ...passedOver.map(({ path, reason }) => `Passed over ${path}: ${reason}`),
    ],
  ],
  choice: ["CUDA major", ({ reasons }) => [...reasons]],
  compile: [
    "Compiling a kernel",
    ({ toolchain }) => [`NVRTC ${toolchain.version ?? toolchain.major}, ${toolchain.nvrtc}`],
  ],
  link: ["Linking", ({ path }) => [path]],
  run: ["Running it", ({ device, elements }) => [`${elements} values are right on ${device}`]],
  libraries: [
    "Libraries",
    (libraries) =>
      libraries.map(
        ({ name, found }) =>
          `${name.padEnd(9)}${found ? `${found.path} (${found.source})` : paint("gray", `none; \`npx cuda-node install ${name}\` adds it`)}`,
      ),
  ],
  product: ["Multiplying matrices", ({ device, version }) => [`cuBLAS ${version} is right on ${device}`]],
};

/** The report, for a person. */
export function render(report: Report): string {
  const { cudaNode, node, target } = report.system;
  const errors = report.problems.filter((problem) => problem.severity === "error").length;
  return [
    `cuda-node ${cudaNode}, Node ${node}, ${target}`,
    ...Object.entries(report.variables).map(([name, value]) => paint("gray", `${name}=${value}`)),
    "",
    ...(Object.keys(SECTIONS) as CheckName[]).flatMap((name) => section(report, name)),
    "",
    errors === 0
      ? paint("green", "Kernels compile and run.")
      : paint("red", `${errors} problem${errors > 1 ? "s" : ""} to fix.`),
  ].join("\n");
}

function section<Name extends CheckName>(report: Report, name: Name): string[] {
  const [title, linesOf] = SECTIONS[name];
  const found = report[name] as Findings[Name] | null;
  const problems = report.problems.filter((problem) => problem.check === name);
  const lines = [...(found ? linesOf(found) : []), ...problems.flatMap(explain)];
  return [
    `${status(found !== null, problems)} ${paint("bold", title)}`,
    ...lines.map((line) => `       ${line}`),
  ];
}

function status(ran: boolean, problems: readonly Problem[]): string {
  if (problems.some((problem) => problem.severity === "error")) return paint("red", "[fail]");
  if (problems.length > 0) return paint("yellow", "[warn]");
  return ran ? paint("green", "[ ok ]") : paint("gray", "[skip]");
}

function explain({ message, fix }: Problem): string[] {
  return [...message.split("\n"), `${paint("cyan", "Fix:")} ${fix}`];
}

function describe({ root, source, major, version, holds }: Installation): string[] {
  const names = [...Object.keys(holds.library), ...Object.keys(holds.tool)];
  const headers = Object.keys(holds.headers).length;
  const shown = [...names.slice(0, 8), ...(names.length > 8 ? [`${names.length - 8} more`] : [])];
  const release = major === undefined ? "Any major" : `CUDA ${version ?? major}`;
  return [
    `${release} in ${root} (${source})`,
    paint("gray", `  ${[...shown, `header sets: ${headers}`].join(", ")}`),
  ];
}
