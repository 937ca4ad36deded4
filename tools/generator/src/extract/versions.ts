import {
  baseName,
  type CFunction,
  type CPointer,
  type CSignature,
  type CType,
  isArray,
  isPointer,
  isSignature,
} from "../model.ts";
import { Declarations } from "./declarations.ts";
import type { Unit } from "./front-end.ts";

interface Version {
  readonly version: number;
  readonly perThread: boolean;
  readonly signature: string;
}

/** A spelling that is equal for types that C takes as the same. */
function canonical(types: Record<string, CType>, type: CType): string {
  if (isPointer(type)) return `${canonical(types, type.pointer)}*`;
  if (isArray(type)) return `${canonical(types, type.array)}*`;
  if (isSignature(type)) return `(${type.parameters.map((p) => canonical(types, p.type))})`;
  if (typeof type !== "string") return JSON.stringify(type);
  return type in types && !type.includes(" ") ? canonical(types, types[type]) : type;
}

const revision = (name: string, { symbol = name }: CFunction): number =>
  Number(/_v(\d+)$/.exec(symbol)?.[1] ?? 1);

function readVersions(declarations: Declarations): Map<string, Version[]> {
  const versions = new Map<string, Version[]>();
  for (const { tag, attributes } of declarations.nodes) {
    const match = tag === "Typedef" && /^PFN_(\w+?)_v(\d{4,})(_pt\w\w)?$/.exec(attributes.name);
    if (!match) continue;
    const { pointer } = declarations.type(attributes.type) as CPointer;
    const signature = canonical(declarations.types, pointer as CSignature);
    const entry = { version: Number(match[2]), perThread: Boolean(match[3]), signature };
    versions.set(match[1], [...(versions.get(match[1]) ?? []), entry]);
  }
  return versions;
}

/** Adds to each driver function the version of the `PFN_` typedef that has its exact signature. */
export function withVersions(
  unit: Unit,
  functions: Record<string, CFunction>,
  types: Record<string, CType>,
): Record<string, CFunction> {
  const versions = readVersions(new Declarations(unit));
  const all = Object.entries(functions);
  const dated = all.map(([name, declared]) => {
    const signature = canonical(types, declared);
    // Revisions that share a signature (cuDeviceGetUuid and its _v2) take the versions in order.
    const newer = all.filter(
      ([other, sibling]) =>
        baseName(other) === baseName(name) &&
        revision(other, sibling) > revision(name, declared) &&
        canonical(types, sibling) === signature,
    ).length;
    const pick = (perThread: boolean): number | undefined =>
      (versions.get(baseName(declared.symbol ?? name)) ?? [])
        .filter((entry) => entry.signature === signature && entry.perThread === perThread)
        .map((entry) => entry.version)
        .sort((a, b) => b - a)[newer];
    const since = pick(false) ?? pick(true);
    return [name, { ...declared, since, perThreadSince: declared.perThreadSymbol ? pick(true) : undefined }];
  });
  return Object.fromEntries(dated);
}
