import { MAJORS, type Major } from "../libraries.ts";
import { readModel } from "../store.ts";
import { REBUILD } from "./module.ts";

/** The driver functions that CUDA 12.0 lacks, so that an emulated older driver can lack them too. */
export function emitVersions(): string {
  return `// ${REBUILD}

/** The driver version that each major's functions need, where that is later than 12.0. */
export const SINCE: Readonly<Record<12 | 13, Readonly<Record<string, number | undefined>>>> = {
${MAJORS.map((major) => `  ${major}: {\n${entries(major)}  },\n`).join("")}};
`;
}

function entries(major: Major): string {
  return Object.entries(readModel(major, "driver").functions)
    .filter(([, { since = 0 }]) => since > 12000)
    .map(([name, { since }]) => `    ${name}: ${since},\n`)
    .join("");
}
