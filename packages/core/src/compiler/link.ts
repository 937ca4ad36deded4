import { activeMajor } from "../backend/backend.ts";
import { pathfinder } from "../backend/packages.ts";
import { UnsupportedError } from "../checks/errors.ts";
import { checkList } from "../checks/options.ts";
import { groupBy } from "../platform/groups.ts";
import { together, type Work } from "../platform/work.ts";
import { type Architecture, capabilityOf, realOf, suffixOf } from "./architecture.ts";
import { arithmeticFor, isArithmetic } from "./arithmetic.ts";
import { cached, fingerprint } from "./cache.ts";
import { refuseDuplicates, refuseUndefined, refuseWholePrograms } from "./definitions.ts";
import { asBuffer, foreignImage, type Image, invalidCode, listArchs, ptxImage } from "./image.ts";
import { architecturesOf, imageFor } from "./link-architecture.ts";
import { linksFor, runNvjitlink } from "./nvjitlink.ts";
import { readCode } from "./object-code.ts";
import type { LinkOptions } from "./options.ts";
import { type Made, makeCode, type Output } from "./outputs.ts";
import { type Code, saveCode } from "./saved-code.ts";
import { INCREMENTAL, type Settings, settingsFor } from "./settings.ts";
import { didNotLink, type Linked, type LinkInput, type Target } from "./target.ts";
import { libraryPath } from "./tools.ts";

export function* linkSources(objects: unknown, options: LinkOptions | undefined, target: Target): Work<Code> {
  const settings = settingsFor("link", options);
  const codes = yield* together(checkList("link: objects", objects, readCode));
  if (codes.length === 0) throw new TypeError("link needs at least one object, got none.");
  return yield* linkCodes(codes, settings, target);
}

export function* linkCodes(objects: readonly Code[], settings: Settings, target: Target): Work<Code> {
  // The last link adds it, or two partial results would both define it.
  const needsRuntime =
    settings.deviceRuntime || (!settings.flags.includes(INCREMENTAL) && objects.some(callsDeviceRuntime));
  const codes = needsRuntime ? [...objects, yield* deviceRuntime()] : objects;
  const archs = settings.archs ?? (yield* architecturesOf(objects, () => target.gpu()));
  const name = settings.name ?? objects[0].name;
  const make = (): Work<Code> =>
    makeCode(name, archs, settings.output, (output) =>
      linkImages(
        codes.map((code) => inputFor(code, output.arch)),
        output,
        settings.flags,
        target,
      ),
    );
  const path = libraryPath("nvJitLink");
  if (!settings.cache || path === undefined) return yield* make();
  return yield* cached(
    ["link", name, archs, settings.output, settings.flags, fingerprint(path), ...codes.map(saveCode)],
    make,
    settings.cache,
  );
}

function callsDeviceRuntime({ images }: Code): boolean {
  return images.some(({ kind, bytes }) => kind !== "library" && asBuffer(bytes).includes("__cudaCDP2"));
}

function deviceRuntime(): Work<Code> {
  const { found, message } = pathfinder().explainSearch("static", "cudadevrt", { major: activeMajor() });
  if (found === undefined) throw new UnsupportedError(message);
  return readCode("link", { file: found.path });
}

function inputFor(code: Code, arch: Architecture): LinkInput {
  const { name, images } = code;
  const image = imageFor(code, arch);
  if (image === undefined)
    throw invalidCode(`link: ${name} has code for ${listArchs(images)}, and none for ${arch}.`);
  return { name, image };
}

/** Links for one architecture. The result's kernels keep the signatures that the inputs knew. */
export function* linkImages(
  inputs: readonly LinkInput[],
  output: Output,
  flags: readonly string[],
  target: Target,
): Work<Made> {
  refuseWholePrograms(inputs);
  refuseDuplicates(inputs);
  const isLto = inputs.map(({ image }) => image.kind === "ltoir");
  if (output.kind !== "cubin" && isLto.includes(false)) {
    throw new UnsupportedError(
      `Linking to ${output.kind} (for ${output.arch}) needs every object to be LTO-IR: compile with { output: "ltoir" }.`,
    );
  }
  if (output.kind === "ptx" && flags.includes(INCREMENTAL))
    throw new TypeError(
      `link: relocatable code is a cubin or LTO-IR, and ${output.arch} asks for PTX. Pass { output: "ltoir" }.`,
    );
  const images = inputs.map(({ image }) => image);
  const ltoFlags = ["-lto", ...arithmeticFor(images, flags), ...flags];
  const canLink = libraryPath("nvJitLink") !== undefined && (yield* linksFor(capabilityOf(output.arch)));
  const isLtoForFamily =
    suffixOf(output.arch) === "f" &&
    !flags.includes(INCREMENTAL) &&
    output.kind !== "ltoir" &&
    !isLto.includes(false);
  const { bytes, log } = yield* !canLink
    ? linkWithDriver(inputs, output, flags, target)
    : isLtoForFamily
      ? linkForFamily(inputs, output, ltoFlags, flags)
      : runNvjitlink(inputs, output, isLto.includes(true) ? ltoFlags : flags);
  const image = foreignImage(bytes);
  if (output.kind === "ptx") refuseUndefined(didNotLink(inputs), image);
  const arithmetic = output.kind === "ltoir" ? ltoFlags.filter(isArithmetic) : undefined;
  return { image: { ...withTypesOf(images, image), archs: [output.arch], arithmetic }, log };
}

/** In nvJitLink 12.9 and 13.0, LTO drops the `f` from its PTX's target, and the assembler then refuses the family's instructions. */
function* linkForFamily(
  inputs: readonly LinkInput[],
  output: Output,
  ltoFlags: readonly string[],
  flags: readonly string[],
): Work<Linked> {
  const { bytes, log } = yield* runNvjitlink(inputs, { ...output, kind: "ptx" }, ltoFlags);
  const image = ptxImage(
    asBuffer(bytes)
      .toString()
      .replace(/^\.target sm_\d+\b/m, "$&f"),
  );
  if (output.kind === "ptx") return { bytes: image.bytes, log };
  return yield* runNvjitlink([{ name: inputs[0].name, image }], output, flags);
}

/** The linker's output tells only symbols. */
function withTypesOf(inputs: readonly Image[], linked: Image): Image {
  const known = inputs.flatMap(({ kernels }) => kernels ?? []);
  const bySymbol = groupBy(known, ({ symbol }) => symbol);
  const kernels = linked.kernels?.map(
    (kernel) => bySymbol.get(kernel.symbol)?.find(({ parameters }) => parameters) ?? kernel,
  );
  return {
    ...linked,
    kernels: kernels ?? known,
    symbols: Object.assign({}, ...inputs.map(({ symbols }) => symbols)),
    enumerators: Object.assign({}, ...inputs.map(({ enumerators }) => enumerators)),
    globals: linked.globals ?? inputs.flatMap(({ globals }) => globals ?? []),
    variables: Object.assign({}, ...inputs.map(({ variables }) => variables)),
  };
}

function linkWithDriver(
  inputs: readonly LinkInput[],
  { kind, arch }: Output,
  flags: readonly string[],
  target: Target,
): Work<Linked> {
  const missing = (reason: string, cause?: unknown): Error => {
    const { found, message } = pathfinder().explainSearch("library", "nvJitLink", { major: activeMajor() });
    const [need, advice] =
      found && libraryPath("nvJitLink")
        ? [
            `an nvJitLink that knows ${realOf(arch)}`,
            `${found.path} does not. Run \`npx cuda-node install\`, or choose another \`arch\`.`,
          ]
        : ["nvJitLink", message];
    return new UnsupportedError(`This needs ${need}, since the driver's linker ${reason}.\n${advice}`, {
      cause,
    });
  };
  if (kind !== "cubin" || inputs.some(({ image }) => image.kind === "ltoir")) throw missing("has no LTO");
  if (flags.includes(INCREMENTAL)) throw missing("links only whole programs");
  let capability: number;
  try {
    ({ capability } = target.gpu());
  } catch (cause) {
    throw missing("needs a GPU", cause);
  }
  if (capabilityOf(arch) !== capability) throw missing(`links only for this GPU's sm_${capability}`);
  return target.link(inputs, arch, flags);
}
