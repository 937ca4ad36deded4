import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Library, Major } from "../libraries.ts";
import { baseName, type CFunction, isEnum, MODEL_FORMAT, type Model, publicName } from "../model.ts";
import { ROOT } from "../store.ts";
import { Declarations, type Node } from "./declarations.ts";
import type { Unit } from "./front-end.ts";
import { evaluateConstants, evaluateInitializers, expandMacros } from "./macros.ts";
import { withVersions } from "./versions.ts";

/** Folders that `pip install --target` filled. */
export class Wheels {
  readonly #paths: string[];

  constructor(folders: readonly string[]) {
    this.#paths = folders.flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => join(folder, path)),
    );
  }

  get includeFolders(): string[] {
    const all = this.#paths.filter((path) => basename(path) === "include");
    // CCCL has one inside its own, whose headers would hide the system's.
    return all.filter((path) => !all.some((outer) => path.startsWith(`${outer}/`)));
  }

  release(wheel: string): string | undefined {
    const pattern = new RegExp(`^${wheel.replaceAll("-", "_")}-(.*)\\.dist-info$`);
    return this.#paths.map((path) => pattern.exec(basename(path))?.[1]).find(Boolean);
  }
}

const includes = (headers: readonly string[]): string => headers.map((h) => `#include <${h}>\n`).join("");

/** The documentation group of a function that is declared on each line of a header. */
function groupsByLine(path: string): (string | undefined)[] {
  const open: (string | undefined)[] = [];
  let named: string | undefined;
  return readFileSync(path, "utf8")
    .split("\n")
    .map((line) => {
      named = /[\\@](?:def|addto)group\s+(\w+)/.exec(line)?.[1] ?? named;
      if (line.includes("@{")) open.push(named);
      if (line.includes("@}")) open.pop();
      return open.at(-1);
    });
}

function readFunctions(
  declarations: Declarations,
  nodes: readonly Node[],
  macros: ReadonlyMap<string, string>,
  perThreadMacros: ReadonlyMap<string, string>,
): Record<string, CFunction> {
  const functions: Record<string, CFunction> = {};
  const groups = new Map<string, (string | undefined)[]>();
  for (const node of nodes) {
    const { line, attributes = "" } = node.attributes;
    // nvJitLink exports its plain names too. cuFFT's plain name is an older function, with other parameters.
    const { name: declared } = node.attributes;
    const symbol = declared.startsWith("__nvJitLink") ? publicName(declared) : declared;
    const path = declarations.pathOf(node);
    if (!groups.has(path)) groups.set(path, groupsByLine(path));
    const aliases = [...macros].filter(([, text]) => text === symbol).map(([macro]) => macro);
    // A macro that only picks a revision replaces the symbol's name. Any other is a second name for it.
    const replaced = aliases.some((alias) => baseName(alias) === baseName(symbol));
    for (const name of replaced ? aliases : [...aliases, publicName(symbol)]) {
      const perThreadSymbol = perThreadMacros.get(name) ?? symbol;
      functions[name] = {
        ...declarations.signature(node),
        ...(name !== symbol && { symbol }),
        ...(perThreadSymbol !== symbol && { perThreadSymbol }),
        ...(attributes.includes("deprecated") && { deprecated: true }),
        ...(node.children.some((child) => child.tag === "Ellipsis") && { variadic: true }),
        group: groups.get(path)?.[Number(line) - 1],
      };
    }
  }
  return functions;
}

/** Reads one library's headers with castxml and clang. */
export function extract(library: Library, major: Major, wheels: Wheels): Model {
  const folders = [join(ROOT, "tools/generator/shims"), ...wheels.includeFolders];
  const flags = [
    ...folders.map((folder) => `-I${folder}`),
    ...(library.defines ?? []).map((name) => `-D${name}`),
  ];
  // cudaVDPAU.h expects its includer to have declared CUDA's and VDPAU's types.
  const unit: Unit = { flags, source: includes(["vdpau/vdpau.h", ...library.headers]) };
  const own = new Set([...library.headers.map((path) => basename(path)), ...(library.alsoOwns ?? [])]);

  const declarations = new Declarations(unit);
  const ownNodes = declarations.nodes.filter((node) => own.has(basename(declarations.pathOf(node))));
  const macros = expandMacros(unit, own);
  const perThread = expandMacros({ ...unit, flags: [...flags, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"] }, own);

  for (const { tag, attributes } of ownNodes) {
    if (attributes.name && /Typedef|Struct|Union|Enumeration/.test(tag)) declarations.type(attributes.id);
  }
  for (const { tag, attributes } of declarations.nodes) {
    if (tag === "Typedef" && library.alsoUses?.includes(attributes.name)) declarations.type(attributes.id);
  }
  const functionNodes = ownNodes.filter(
    ({ tag, attributes }) =>
      tag === "Function" && !attributes.static && publicName(attributes.name).startsWith(library.prefix),
  );
  let functions = readFunctions(declarations, functionNodes, macros, perThread);
  const { types, origins } = declarations;
  if (library.typedefHeaders) {
    functions = withVersions(
      { flags, source: unit.source + includes(library.typedefHeaders) },
      functions,
      types,
    );
  }

  const values = new Map([...macros].filter(([name]) => !(name in functions)));
  const named = new Set(
    Object.values(types).flatMap((type) => (isEnum(type) ? Object.keys(type.members) : [])),
  );
  for (const { attributes } of ownNodes
    .filter((node) => node.tag === "Enumeration")
    .flatMap((n) => n.children)) {
    if (!named.has(attributes.name)) values.set(attributes.name, attributes.name);
  }
  return {
    format: MODEL_FORMAT,
    release: wheels.release(library.wheel[major] as string) as string,
    functions,
    types,
    foreign: Object.keys(types).filter((name) => !own.has(origins.get(name) as string)),
    constants: evaluateConstants(unit, values),
    initializers: evaluateInitializers(unit, macros, Object.keys(types)),
  };
}
