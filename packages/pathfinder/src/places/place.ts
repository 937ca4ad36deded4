import { path } from "../builtins.ts";
import type { SearchSource } from "../types.ts";

/** A folder that may hold CUDA in any of the catalogue's layouts. */
export interface Place {
  readonly root: string;
  readonly source: SearchSource;
  /** The folder under `root` that the system's loader reads. Libraries there come first. */
  readonly libraries?: string;
}

const WHEEL_FOLDER =
  /\/(nvidia\/(\w+\/(nvvm\/|cu1\d\/)?)|(cutensor|cuquantum|nvpl)\/)(lib|lib64|bin|include)(\/\w+)?$|\/(torch\/lib|tensorrt_(lean_)?libs)$/;
const PREFIX_FOLDER =
  /(\/targets\/[^/]+|\/nvvm|\/extras\/CUPTI)?\/(lib|lib64|bin|include)(\/(x64|x86_64|arm64|\w+-linux-gnu))?$/i;

/** The installation that a folder of libraries, programs or headers belongs to. */
export function rootAround(folder: string): string {
  const slashed = folder.replaceAll(path.sep, "/");
  // NVIDIA's installers also use folders called "nvidia", as in /opt/nvidia/cuda/lib64.
  const inWheel = /\/(opt|local)\/nvidia\//.test(slashed) ? null : WHEEL_FOLDER.exec(slashed);
  const inside = inWheel ?? PREFIX_FOLDER.exec(slashed);
  return inside ? path.resolve(folder.slice(0, inside.index + 1)) : folder;
}
