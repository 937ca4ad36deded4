import { groupBy } from "../platform/groups.ts";
import { together, type Work } from "../platform/work.ts";
import type { KernelInfo } from "../signature/kernel-info.ts";
import { type Architecture, isVirtual, realOf, virtualOf } from "./architecture.ts";
import { type Image, terminated } from "./image.ts";
import type { Code } from "./saved-code.ts";
import type { Settings } from "./settings.ts";
import { tool } from "./tools.ts";

/** One image to make. */
export interface Output {
  readonly kind: "cubin" | "ptx" | "ltoir";
  readonly arch: Architecture;
}

export interface Made {
  readonly image: Image;
  readonly log: string;
}

/** Makes an image for each architecture, and gathers them as `output` asks. */
export function* makeCode(
  name: string,
  archs: readonly Architecture[],
  output: Settings["output"],
  make: (output: Output) => Work<Made>,
): Work<Code> {
  const outputs = new Map(archs.map((arch) => outputFor(arch, output)).map((each) => [each.arch, each]));
  const made = yield* together([...outputs.values()].map(make));
  const images = made.map(({ image }) => image);
  const log = [...new Set(made.map((each) => each.log).filter(Boolean))].join("\n");
  return { name, log, images: output === "fatbin" ? [yield* fatbinOf(name, images)] : images };
}

function outputFor(arch: Architecture, output: Settings["output"]): Output {
  if (output === "ltoir") return { kind: output, arch };
  if (output === "ptx" || (output !== "cubin" && isVirtual(arch)))
    return { kind: "ptx", arch: virtualOf(arch) };
  return { kind: "cubin", arch: realOf(arch) };
}

function* fatbinOf(name: string, images: readonly Image[]): Work<Image> {
  const nvfatbin = yield* tool("nvfatbin");
  const handle = nvfatbin.create([]);
  try {
    for (const image of images) {
      const arch = image.archs[0].replace(/\w+_/, "");
      if (image.kind === "ptx") nvfatbin.addPTX(handle, terminated(image), arch, name, "");
      else nvfatbin.addCubin(handle, image.bytes, arch, name);
    }
    return {
      kind: "fatbin",
      archs: images.flatMap((image) => image.archs),
      bytes: nvfatbin.get(handle),
      kernels: agreedKernels(images),
      variables: agreed(images.map(({ variables }) => variables)),
      globals: [...new Set(images.flatMap(({ globals }) => globals ?? []))],
      symbols: agreed(images.map(({ symbols }) => symbols)),
      enumerators: agreed(images.map(({ enumerators }) => enumerators)),
      relocatable: images[0].relocatable,
      hasVariables: images.some((image) => image.hasVariables),
    };
  } finally {
    nvfatbin.destroy(handle);
  }
}

/** The driver chooses within a fatbin, so a signature that depends on the architecture is not known. */
function agreedKernels(images: readonly Image[]): KernelInfo[] {
  const kernels = new Map<string, KernelInfo>();
  for (const kernel of images.flatMap((image) => image.kernels ?? [])) {
    const { parameters } = kernels.get(kernel.symbol) ?? kernel;
    const agrees = JSON.stringify(parameters) === JSON.stringify(kernel.parameters);
    kernels.set(kernel.symbol, agrees ? kernel : { ...kernel, parameters: null });
  }
  return [...kernels.values()];
}

/** The entries that no two of the records differ on. */
function agreed<T>(records: readonly (Readonly<Record<string, T>> | undefined)[]): Record<string, T> {
  const entries = groupBy(
    records.flatMap((record) => Object.entries(record ?? {})),
    ([key]) => key,
  );
  const isAgreed = (group: [string, T][]): boolean =>
    new Set(group.map((entry) => JSON.stringify(entry))).size === 1;
  return Object.fromEntries([...entries.values()].filter(isAgreed).flat());
}
