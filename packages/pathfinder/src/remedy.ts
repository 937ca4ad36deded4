import { path } from "./builtins.ts";
import { MAJORS, wheelFor } from "./catalogue/piece.ts";
import { productOf } from "./catalogue/products.ts";
import { homeFolder } from "./places/home.ts";
import { versionAt } from "./release.ts";
import type { Search } from "./search.ts";
import type { SearchSource } from "./types.ts";

/** The wheels that `cuda-node install` always fetches. */
const COMPILER = /^nvidia-(cuda-(nvrtc|runtime|crt|cccl)|nvjitlink|nvvm|nvfatbin)$/;

/** An NVRTC from these is used however little comes with it. */
const BEFORE_INSTALLED: readonly SearchSource[] = ["loaded", "roots", "CUDA_PATH", "CUDA_HOME"];

/** What to do about a piece that was not found. */
export function remedy({ context, piece, major: asked, nvrtc }: Search): string {
  if (!context.layout(piece)) return `NVIDIA does not make it for ${context.platform}-${context.arch}.`;
  if (piece.origin === "driver") return context.windows ? WINDOWS_DRIVER : LINUX_DRIVER;

  const major = nvrtc?.major ?? asked ?? MAJORS[0];
  const variable = piece.variable ?? "CUDA_PATH";
  const otherwise = `or set ${variable} to an installation that has it.`;
  if (!piece.wheel) return `To fix this, install it from https://developer.nvidia.com, ${otherwise}`;

  const product = productOf(piece);
  const install = `\`npx cuda-node install ${product ? `${product} ` : ""}--major ${major}\``;
  const home = path.join(homeFolder(context) ?? "CUDA_NODE_HOME", `cuda-${major}`);
  if (nvrtc && piece.matchesNvrtc === "must" && nvrtc.root !== home) {
    const version = versionAt(context, nvrtc.root, major);
    const pinned = `${wheelFor(piece, major)}${version ? `~=${version}.0` : ""}`;
    const replace = BEFORE_INSTALLED.includes(nvrtc.rootSource) ? ` and set CUDA_PATH to ${home}` : "";
    return (
      `It must match the NVRTC in ${nvrtc.root}. To fix this, run ${install}${replace}, ` +
      `or add it there (its wheel is ${pinned}).`
    );
  }
  const command =
    product || COMPILER.test(piece.wheel) ? install : `\`pip install ${wheelFor(piece, major)}\``;
  return `To fix this, run ${command}, ${otherwise}`;
}

const WINDOWS_DRIVER = "To fix this, install NVIDIA's driver from https://www.nvidia.com/drivers.";
const LINUX_DRIVER =
  "To fix this, install NVIDIA's driver (on Ubuntu, `sudo ubuntu-drivers install`). " +
  "Start a container with `--gpus all`. Under WSL, install the driver on Windows only.";
