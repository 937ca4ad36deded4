import type { Context } from "./context.ts";

const ELF_MACHINES: Readonly<Record<number, string>> = { 3: "ia32", 40: "arm", 62: "x64", 183: "arm64" };
const PE_MACHINES: Readonly<Record<number, string>> = { 332: "ia32", 34404: "x64", 43620: "arm64" };

/** Why a library or program of `size` bytes cannot run on the target, as far as its header tells. */
export function binaryFault(context: Context, file: string, size: number): string | undefined {
  const header = context.disk.read(file, 4096);
  const built = readElf(header) ?? readPe(header);
  if (!built) return undefined;
  const target = `${context.platform}-${context.arch}`;
  if (built.target !== target) return `it is built for ${built.target}, not ${target}`;
  // Loading a file that was cut short kills the process with SIGBUS.
  if (size < built.size) return `it is cut short: ${size} of ${built.size} bytes`;
  return undefined;
}

interface Built {
  readonly target: string;
  /** The least size that the header implies. */
  readonly size: number;
}

function readElf(header: Buffer): Built | undefined {
  if (header.length < 64 || header.toString("latin1", 0, 4) !== "\x7fELF") return undefined;
  const target = `linux-${ELF_MACHINES[header.readUInt16LE(18)] ?? "other"}`;
  const sectionTable = Number(header.readBigUInt64LE(40));
  return { target, size: sectionTable + header.readUInt16LE(58) * header.readUInt16LE(60) };
}

function readPe(header: Buffer): Built | undefined {
  if (header.length < 64 || header.toString("latin1", 0, 2) !== "MZ") return undefined;
  const start = header.readUInt32LE(60);
  if (start + 6 > header.length) return undefined;
  return { target: `win32-${PE_MACHINES[header.readUInt16LE(start + 4)] ?? "other"}`, size: 0 };
}
