/** The width in bits of each type that a declaration can have. */
export const TYPE_BITS: ReadonlyMap<string, number> = new Map([
  ...[8, 16, 32, 64].flatMap((bits) => ["b", "s", "u"].map((kind) => [kind + bits, bits] as const)),
  ...Object.entries({ pred: 1, f16: 16, bf16: 16, f32: 32, tf32: 32, f16x2: 32, bf16x2: 32, f64: 64 }),
  ...Object.entries({ e4m3x2: 16, e5m2x2: 16, b128: 128, texref: 64, samplerref: 64, surfref: 64 }),
]);

export type Space = "global" | "const" | "shared" | "local" | "param";

export type Literal =
  | { readonly kind: "integer"; readonly value: bigint }
  | { readonly kind: "float"; readonly bits: bigint; readonly width: 32 | 64 };

export interface Name {
  readonly kind: "name";
  readonly name: string;
  readonly offset: number;
  readonly negated: boolean;
  /** What it stands for, once that has been looked up. */
  declaration: Declaration | undefined;
}

export type Operand =
  | Literal
  | Name
  | { readonly kind: "address"; readonly base: Operand; readonly rest: readonly Operand[] }
  /** `{a, b}` is a vector, `(a, b)` a list and `a|b` a pair. */
  | { readonly kind: "vector" | "list" | "pair"; readonly items: readonly Operand[] };

/** One element of an initialiser. `byte` picks a single byte of an address. */
export type Initial = Literal | (Name & { readonly byte?: number });

export type InitialElement = readonly [index: number, value: Initial];

export interface Variable {
  readonly kind: "variable";
  readonly name: string;
  readonly line: number;
  readonly space: Space;
  readonly type: string;
  readonly size: number;
  readonly alignment: number;
  readonly external: boolean;
  readonly managed: boolean;
  /** In order. Elements that the text leaves out are zero. */
  readonly initial: readonly InitialElement[];
}

/** One register, or with `count` a numbered family such as `%r<8>`. */
export interface Registers {
  readonly kind: "registers";
  readonly bits: number;
  readonly count?: number;
}

export interface Label {
  readonly kind: "label";
  /** The instruction that follows it. */
  readonly index: number;
}

export interface BranchTargets {
  readonly kind: "targets";
  readonly labels: readonly string[];
}

export interface Routine {
  readonly kind: "routine";
  readonly name: string;
  readonly line: number;
  readonly isKernel: boolean;
  readonly parameters: readonly (Variable | Registers)[];
  readonly results: readonly (Variable | Registers)[];
  /** Directives such as `maxntid`, with their numbers. */
  readonly tuning: ReadonlyMap<string, readonly number[]>;
  /** What its body declares, at any depth. */
  readonly variables: readonly Variable[];
  /** Whether any of it may have been written by hand. */
  readonly mayBeMalformed: boolean;
  /** Absent from a routine that is only declared. */
  readonly body?: readonly Instruction[];
}

export type Declaration = Variable | Registers | Label | BranchTargets | Routine;

export interface Scope {
  readonly parent?: Scope;
  readonly names: Map<string, Declaration>;
}

export interface Instruction {
  /** With its modifiers, as in `ld.global.f32`. */
  readonly opcode: string;
  readonly operands: readonly Operand[];
  readonly guard?: Name;
  readonly scope: Scope;
  readonly line: number;
  /** From the last `.loc`. */
  readonly source?: SourceLine;
}

export interface SourceLine {
  readonly file: number;
  readonly line: number;
  /** For code that was inlined, the innermost line of each other file on the way to it. */
  readonly caller?: SourceLine;
}

export interface Program {
  /** The ISA version, as in `[8, 8]`. */
  readonly version: readonly [major: number, minor: number];
  readonly target: string;
  /** The number in the target, such as 90 for `sm_90a`. */
  readonly architecture: number;
  readonly scope: Scope;
  readonly files: ReadonlyMap<number, string>;
}

export function lookUp(scope: Scope | undefined, name: string): Declaration | undefined {
  for (let at = scope; at; at = at.parent) {
    const found = at.names.get(name) ?? familyOf(at, name);
    if (found) return found;
  }
  return undefined;
}

const MAX_INDEX_DIGITS = 16;

/** A family is declared under its prefix and `<`, which no name can contain. */
function familyOf(scope: Scope, name: string): Registers | undefined {
  const least = Math.max(0, name.length - MAX_INDEX_DIGITS);
  for (let split = name.length - 1; split > least && name[split] >= "0" && name[split] <= "9"; split--) {
    const family = scope.names.get(`${name.slice(0, split)}<`);
    if (family?.kind === "registers" && Number(name.slice(split)) < (family.count ?? 0)) return family;
  }
  return undefined;
}
