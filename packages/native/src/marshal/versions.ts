import { CudaError } from "@cuda-node/native/internal";
import { wrongType } from "./checks.ts";

export const versionText = (version: number): string =>
  `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;

/** For each major of PTX, the CUDA version that introduced each minor. */
const CUDA_FOR_PTX: Readonly<Record<string, readonly number[]>> = {
  1: [1000, 1010, 2000, 2010, 2020],
  2: [3000, 3010, 3020, 4000],
  3: [4010, 5000, 5050],
  4: [6000, 6050, 7000, 7050],
  5: [8000],
  6: [9000, 9010, 9020, 10000, 10010, 10020],
  7: [11000, 11010, 11020, 11030, 11040, 11050, 11060, 11070, 11080],
  8: [12000, 12010, 12020, 12030, 12040, 12050, 12070, 12080, 12090],
  9: [13000, 13010, 13020, 13030, 13040, 13050],
};

/** The version that a PTX text declares, such as `"8.8"`. */
export function ptxVersion(ptx: string): string {
  if (typeof ptx !== "string") throw wrongType("ptxVersion: ptx", "a string", ptx);
  // Only white space and comments may come before the directive.
  const blank = /\s+|\/\/[^\r\n]*|\/\*[\s\S]*?\*\//y;
  let start = 0;
  while (blank.test(ptx)) start = blank.lastIndex;
  const version = /^\.version\s+(\d+\.\d+)/.exec(ptx.slice(start, start + 100))?.[1];
  if (!version)
    throw new RangeError("ptxVersion: the text does not start with a .version directive, so it is not PTX.");
  return version;
}

/** The oldest CUDA that loads a version of PTX, as `driverGetVersion` counts: 12090 for `"8.8"`. */
export function cudaVersionForPtx(version: string): number {
  if (typeof version !== "string")
    throw wrongType("cudaVersionForPtx: version", 'a string such as "8.8"', version);
  const [, major, minor] = /^(\d)\.(\d)$/.exec(version) ?? [];
  const cuda = CUDA_FOR_PTX[major]?.[Number(minor)];
  if (!cuda)
    throw new RangeError(`cudaVersionForPtx: "${version}" is not one of the PTX versions from 1.0 to 9.5.`);
  return cuda;
}

export function checkDriverMajor(major: number, driverVersion: number): void {
  if (driverVersion >= major * 1000) return;
  const other = driverVersion >= 12000 ? ", or use @cuda-node/bindings-12" : "";
  throw new CudaError(
    "ERR_DRIVER_TOO_OLD",
    `These bindings are for CUDA ${major}, and the driver supports CUDA ${versionText(driverVersion)}. Update the driver${other}.`,
  );
}
