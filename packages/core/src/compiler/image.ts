import { CudaError } from "../checks/errors.ts";
import type { CType } from "../signature/c-type.ts";
import { type KernelInfo, kernelFromSymbol } from "../signature/kernel-info.ts";
import type { Aliases } from "../signature/names.ts";
import { withOutlines } from "../signature/outline.ts";
import { kernelSymbolsIn, ptxParameters } from "../signature/ptx-parameters.ts";
import { type Architecture, capabilityOf, runsOn } from "./architecture.ts";
import { readCubin } from "./cubin.ts";
import { cleanText } from "./source.ts";

/** A format of compiled code. `"object"` and `"library"` are host files with device code inside, for `link`. */
export type CodeKind = "cubin" | "ptx" | "ltoir" | "fatbin" | "object" | "library";

/** One piece of code, as a tool wrote it. */
export interface Image extends Aliases {
  readonly kind: CodeKind;
  /** Empty when unknown. Only a fatbin has several. */
  readonly archs: readonly Architecture[];
  readonly bytes: Uint8Array;
  /** `null` when only the driver can list them. */
  readonly kernels: readonly KernelInfo[] | null;
  /** The types of the variables that the compiler was asked about, by C++ name. */
  readonly variables?: Readonly<Record<string, CType>>;
  /** The symbols of the user's variables. Absent when they cannot be listed. */
  readonly globals?: readonly string[];
  /** Whether it must be linked before it is loaded. */
  readonly relocatable: boolean;
  /** Whether kernels may write `__device__` variables, and so must be ordered among themselves. */
  readonly hasVariables: boolean;
  /** For LTO-IR, the linker's flags for the arithmetic that it was compiled for. */
  readonly arithmetic?: readonly string[];
}

export function invalidCode(problem: string): CudaError {
  return new CudaError("ERR_INVALID_CODE", problem);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Recognises code from another tool. The driver takes no length, so a cut-off file is refused here. */
export function foreignImage(content: string | Uint8Array): Image {
  if (typeof content === "string") return foreignPtx(content);
  const bytes = asBuffer(content);
  const unknown = { archs: [], bytes, kernels: null, symbols: {}, relocatable: true, hasVariables: true };
  const magic = bytes.toString("hex", 0, 4);
  if (magic === "50ed55ba") {
    if (bytes.length < 16 || bytes.readUInt16LE(6) + Number(bytes.readBigUInt64LE(8)) > bytes.length) {
      throw invalidCode(`The fatbin is cut short, at ${bytes.length} bytes.`);
    }
    return { ...unknown, kind: "fatbin", relocatable: false };
  }
  if (magic === "7f454c46") {
    const cubin = readCubin(bytes);
    if (cubin === "damaged")
      throw invalidCode(`The cubin is damaged or cut short, at ${bytes.length} bytes.`);
    if (cubin === "host") return { ...unknown, kind: "object" };
    const { capability, suffix, kernels, relocatable, variables, constants } = cubin;
    const hasVariables = variables.some(isUsersVariable);
    return {
      ...unknown,
      kind: "cubin",
      archs: [`sm_${capability}${suffix}`],
      kernels: kernels.map(kernelFromSymbol),
      globals: [...variables, ...constants].filter(isUsersVariable),
      relocatable,
      hasVariables,
    };
  }
  if (magic === "ed434e7f") return { ...unknown, kind: "ltoir" };
  if (magic === "213c6172") return { ...unknown, kind: "library" };
  if (magic.startsWith("6486")) return { ...unknown, kind: "object" };
  if (bytes.includes(".version") || /^(fffe|feff)/.test(magic)) {
    // Tools save PTX with the zero that ends a C string.
    const isWide = bytes[0] > 0xfd;
    return foreignPtx(!isWide && bytes.at(-1) === 0 ? bytes.subarray(0, -1) : bytes);
  }
  throw invalidCode(
    `These ${bytes.length} bytes are not PTX, a cubin, a fatbin, LTO-IR or saved ObjectCode.`,
  );
}

function foreignPtx(content: string | Uint8Array): Image {
  const ptx = cleanText("The PTX", content);
  const image = ptxImage(ptx);
  return { ...image, kernels: withOutlines(image.kernels ?? [], ptx) };
}

export function ptxImage(ptx: string): Image {
  const target = /^\s*\.target\s+(?:sm|compute)_(\d+[af]?)/m.exec(ptx)?.[1];
  if (target === undefined) {
    throw invalidCode(`This text is not PTX: it has no .target line.${adviceFor(ptx)}`);
  }
  return {
    kind: "ptx",
    archs: [`compute_${target}` as Architecture],
    // The assembler refuses other characters, even in a comment or a file's name.
    bytes: Buffer.from(ptx.replace(/[\u0080-\uffff]/g, "?")),
    kernels: kernelSymbolsIn(ptx).map(kernelFromSymbol),
    symbols: {},
    relocatable: false,
    ...variablesIn(ptx),
  };
}

function adviceFor(text: string): string {
  if (text.includes("__global__")) return " It looks like CUDA C++, which `compile` takes.";
  return /^.{1,250}\.\w+$/.test(text) ? ` For a file, pass { file: ${JSON.stringify(text)} }.` : "";
}

/** Not a string, a table of the maths library, a virtual table or a constant of the toolkit's headers. */
function isUsersVariable(symbol: string): boolean {
  // In relocatable code, nvcc puts __nv_static_ before the user's static names.
  return !/^(\$|__cudart|__unnamed|__nv_(?!static_)|__const_|__T\d|_ZT[VIS]|_ZN(\d+_INTERNAL_\w+?)?(4cuda|3cub|6thrust)\d)/.test(
    symbol,
  );
}

const VARIABLE = /^[ \t]*(?:\.\w+\s+)?\.(global|const)\s[^;=[]*\s([\w$%]+)\s*(?=[;=[])/gm;

function variablesIn(ptx: string): Pick<Image, "globals" | "hasVariables"> {
  const globals = new Set<string>();
  const writable = new Set<string>();
  const rest = ptx.replace(VARIABLE, (_, space, symbol) => {
    if (isUsersVariable(symbol)) globals.add(symbol);
    if (isUsersVariable(symbol) && space === "global") writable.add(symbol);
    return "";
  });
  const hasVariables = writable.size > 0 && (rest.match(/[\w$%]+/g) ?? []).some((word) => writable.has(word));
  return { globals: [...globals], hasVariables };
}

/** What the code itself tells of a kernel's parameters. A fatbin tells nothing. */
export function parameterSizes({ kind, bytes }: Image, symbol: string): number[] | undefined {
  if (kind === "ptx")
    return ptxParameters(asBuffer(bytes).toString())
      .get(symbol)
      ?.map(({ size }) => size);
  const cubin = kind === "cubin" ? readCubin(asBuffer(bytes)) : undefined;
  return typeof cubin === "object" ? cubin.parameterSizes(symbol) : undefined;
}

/** The images that a GPU can run, best first: machine code before what must be compiled, and newer before older. */
export function imagesFor(images: readonly Image[], capability: number): Image[] {
  const rank = ({ kind, archs }: Image): number => {
    const usable = archs.map((arch) =>
      kind === "ltoir" ? (arch.replace("sm", "compute") as Architecture) : arch,
    );
    const ranks = usable
      .filter((arch) => runsOn(arch, capability))
      .map(
        (arch) => (arch.startsWith("sm") ? 10_000 : 0) + capabilityOf(arch) * 2 + Number(/[af]$/.test(arch)),
      );
    return archs.length === 0 ? 0 : Math.max(-1, ...ranks);
  };
  return images.filter((image) => rank(image) >= 0).sort((a, b) => rank(b) - rank(a));
}

export function listArchs(images: readonly Image[]): string {
  return images.flatMap((image) => image.archs).join(", ");
}

/** The bytes as a tool takes them: PTX ends with a zero. */
export function terminated({ kind, bytes }: Image): Uint8Array {
  return kind === "ptx" ? Buffer.concat([bytes], bytes.length + 1) : bytes;
}
