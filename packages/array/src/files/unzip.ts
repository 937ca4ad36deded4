// Reads the members of a zip archive. yauzl finds them, and the chunks and their checks are ours.
import { describe, requireFrom } from "@cuda-node/core/extend";
import type { Entry } from "yauzl";
import { BadFile, type Chunks } from "./contents.ts";
import type { NpyBytes } from "./npy.ts";
import type { Source } from "./source.ts";
import { DEFLATED, UTF8_NAME } from "./zip.ts";

/** The format cannot shrink data by more. */
const MOST_DEFLATION = 1032;
const INFLATE_BYTES = 1 << 20;
const HEAD_INFLATE_BYTES = 1 << 10;
const DIRECTORY_RECORD = "PK\x01\x02";

export interface Member {
  readonly name: string;
  readonly entry: Entry;
  /** Where its data is in the archive. */
  readonly start: number;
}

async function readDirectory(yauzl: typeof import("yauzl"), source: Source): Promise<Member[]> {
  const { fromRandomAccessReaderPromise, getFileNameLowLevel, RandomAccessReader } = yauzl;
  class Reader extends RandomAccessReader {
    override read(
      into: Buffer,
      offset: number,
      length: number,
      position: number,
      done: (error: Error | null, count?: number) => void,
    ): void {
      source.read(position, length).then((bytes) => done(null, bytes.copy(into, offset)), done);
    }
  }
  // Names are never used as paths, so yauzl need not vet them.
  const zip = await fromRandomAccessReaderPromise(new Reader(), source.size, { decodeStrings: false });
  const members: Member[] = [];
  for await (const entry of zip.eachEntry()) {
    // The zip tools of Linux and macOS write UTF-8 without saying so.
    const flags = process.getBuiltinModule("node:buffer").isUtf8(entry.fileNameRaw) ? UTF8_NAME : 0;
    const name = getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, true);
    const { fileName, fileDataStart } = await zip.readLocalFileHeaderPromise(entry);
    if (!fileName.equals(entry.fileNameRaw)) throw new Error(`${describe(name)} has two names`);
    members.push({ name, entry, start: fileDataStart });
  }
  const next = await source.read(Number(zip.readEntryCursor), 4);
  if (
    next.toString("latin1") === DIRECTORY_RECORD ||
    (members.length === 0 && Number(zip.readEntryCursor) > 0)
  )
    throw new Error("it has more members than it counts");
  return members;
}

/** The members in the order of their data. */
export async function listMembers(source: Source): Promise<Member[]> {
  // A bundler would take in an import, and esbuild's ES modules cannot run yauzl's calls of `require`.
  const yauzl = requireFrom<typeof import("yauzl")>(import.meta.filename, "yauzl");
  const members = await readDirectory(yauzl, source).catch((error: Error) => {
    if (error instanceof BadFile || "syscall" in error) throw error;
    throw new BadFile(`its zip archive is damaged: ${error.message.replace(/[^.?]$/, "$&.")}`);
  });
  members.sort((a, b) => a.start - b.start);
  for (let i = 1; i < members.length; i++) {
    const [before, after] = [members[i - 1], members[i]];
    if (before.start + before.entry.compressedSize > after.entry.relativeOffsetOfLocalHeader)
      throw new BadFile(
        `its members ${describe(before.name)} and ${describe(after.name)} overlap, as in a zip bomb.`,
      );
  }
  return members;
}

async function* inflated(source: Source, { entry, start }: Member, chunkSize: number): Chunks {
  // zlib may hold on to its input, so that cannot be reused memory.
  async function* input(): Chunks {
    for (let offset = 0; offset < entry.compressedSize; offset += chunkSize)
      yield source.read(start + offset, Math.min(chunkSize, entry.compressedSize - offset));
  }
  const inflate = process.getBuiltinModule("node:zlib").createInflateRaw({ chunkSize });
  try {
    yield* process.getBuiltinModule("node:stream").pipeline(input(), inflate, () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith("Z_") ? new BadFile(`its compressed data is damaged: ${message}.`) : error;
  }
}

/** The bytes from `position` on. They end well only if the whole member has its size and its checksum. */
async function* checked(chunks: Chunks, { uncompressedSize, crc32 }: Entry, position: number): Chunks {
  const zlib = process.getBuiltinModule("node:zlib");
  let [size, crc] = [0, 0];
  for await (const chunk of chunks) {
    const wanted = chunk.subarray(Math.max(0, position - size));
    size += chunk.length;
    if (size > uncompressedSize)
      throw new BadFile(`it inflates past the ${uncompressedSize} bytes that it claims, as a zip bomb does.`);
    crc = zlib.crc32(chunk, crc);
    yield wanted;
  }
  if (size < uncompressedSize)
    throw new BadFile(`it is truncated: it claims ${uncompressedSize} bytes, and has ${size}.`);
  if (crc !== crc32) throw new BadFile("its data is damaged: the CRC does not match.");
}

export function openMember(source: Source, member: Member): NpyBytes {
  const { entry, start } = member;
  const { compressedSize, uncompressedSize: size, compressionMethod } = entry;
  if (entry.isEncrypted()) throw new BadFile("it is encrypted.");
  if (compressionMethod === 0) {
    return {
      size,
      head: (length) => source.read(start, Math.min(length, size)),
      from: (position) => checked(source.chunks(start, size), entry, position),
    };
  }
  if (compressionMethod !== DEFLATED)
    throw new BadFile(`it is compressed by zip's method ${compressionMethod}, and only deflate is read.`);
  if (size > compressedSize * MOST_DEFLATION)
    throw new BadFile(`it claims ${size} bytes from ${compressedSize}, as a zip bomb does.`);
  return {
    size,
    async head(length) {
      const parts: Uint8Array[] = [];
      let total = 0;
      for await (const chunk of inflated(source, member, HEAD_INFLATE_BYTES)) {
        parts.push(chunk);
        total += chunk.length;
        if (total >= length) break;
      }
      return Buffer.concat(parts);
    },
    from: (position) =>
      checked(inflated(source, member, Math.min(INFLATE_BYTES, size + HEAD_INFLATE_BYTES)), entry, position),
  };
}
