import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { pieceNamed } from "../src/catalogue/index.ts";
import { Context } from "../src/context.ts";
import { flagsFor } from "../src/flags/flags.ts";
import type { BuildOptions, SearchKind, SearchOptions } from "../src/index.ts";
import { installations, toolchain } from "../src/installations.ts";
import { report } from "../src/report.ts";
import { Search } from "../src/search.ts";

/** A made-up machine: a folder that stands in for `/`. Paths in and out are written as on that machine. */
export class Machine {
  readonly root = scratchFolder("cuda nöde ");

  constructor(...files: string[]) {
    for (const file of files) this.write(file);
  }

  write(file: string, content: string | Uint8Array = "", mode = 0o755): this {
    mkdirSync(dirname(this.root + file), { recursive: true });
    writeFileSync(this.root + file, content, { mode });
    return this;
  }

  link(file: string, target: string): this {
    mkdirSync(dirname(this.root + file), { recursive: true });
    symlinkSync(target.startsWith("/") ? this.root + target : target, this.root + file);
    return this;
  }

  /** The path of the first match. */
  find(kind: SearchKind, name: string, options: SearchOptions = {}): string | undefined {
    return this.explain(kind, name, options).found?.path;
  }

  explain(kind: SearchKind, name: string, options: SearchOptions = {}) {
    const search = new Search(this.#context(options), pieceNamed(kind, name));
    return this.#inside(report(search, search.first()));
  }

  toolchain(options: SearchOptions = {}) {
    return this.#inside(toolchain(this.#context(options)));
  }

  flags(names: string[], { static: isStatic = false, ...options }: BuildOptions = {}) {
    return this.#inside(flagsFor(this.#context(options), names, isStatic));
  }

  installations(options: SearchOptions = {}) {
    return this.#inside(installations(this.#context(options)));
  }

  #context({ env = {}, roots = [], ...rest }: SearchOptions): Context {
    const outside = (text = "") =>
      text.replace(/(^[ "']*|[:;]"?)\//g, (_, before) => `${before}${this.root}/`);
    const variables = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, outside(value)]));
    return new Context(
      { platform: "linux", arch: "x64", ...rest, env: variables, roots: roots.map(outside) },
      this.root,
    );
  }

  #inside<T>(value: T): T {
    return value && JSON.parse(JSON.stringify(value).replaceAll(this.root, ""));
  }
}

/** The start of an ELF file whose section table ends at `size`. */
export function elf(arch: "x64" | "arm64", size = 64): Buffer {
  const header = Buffer.alloc(64);
  header.write("\x7fELF", "latin1");
  header.writeUInt16LE({ x64: 0x3e, arm64: 0xb7 }[arch], 18);
  header.writeBigUInt64LE(BigInt(size), 40);
  return header;
}

export function dll(arch: "x64" | "arm64"): Buffer {
  const header = Buffer.alloc(256);
  header.write("MZ");
  header.writeUInt32LE(128, 60);
  header.write("PE", 128);
  header.writeUInt16LE({ x64: 0x8664, arm64: 0xaa64 }[arch], 132);
  return header;
}

/** The compiler's pieces, as a toolkit's installer lays them out. */
export function toolkit(root: string, version: string): string[] {
  const major = Number.parseInt(version, 10);
  return [
    `lib64/libnvrtc.so.${major}`,
    `lib64/libnvrtc-builtins.so.${version}`,
    `lib64/libnvJitLink.so.${major}`,
    "lib64/libcudadevrt.a",
    "include/cuda_runtime.h",
    "include/crt/host_defines.h",
    major >= 13 ? "include/cccl/cuda/std/version" : "include/cuda/std/version",
    "nvvm/libdevice/libdevice.10.bc",
  ].map((file) => `${root}/${file}`);
}
