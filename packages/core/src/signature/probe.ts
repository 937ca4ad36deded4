// C++ has no reflection, but NVRTC tells the mangled name of any expression. So templates turn a
// kernel's parameters into one type that spells their sizes, alignments and fields, and we read its name.
import { demangle } from "./demangle.ts";
import { spell, type Term, unpack } from "./term.ts";

/** The file name that the compiler's messages give the probe. */
export const PROBE_FILE = "cuda-node-probe";

// Each $ becomes a prefix, because the user's macros (N, T, Size) are still defined here.
// G is the group of field names to try. D is the depth that is left, of which a struct takes 1 and a pointer 8.
const TRAITS = `
typedef decltype(sizeof 0) $Size;
struct $None;
template<class...> struct $List;
template<class, class> struct $Pointer;
template<$Size, class> struct $Array;
template<class, $Size, $Size, int, class> struct $Record;
template<int, $Size, class> struct $Field;
template<class T$, int G$, int D$, int = __is_enum(T$) ? 1 : __is_class(T$) || __is_union(T$) ? 2 : 0>
struct $Bare { typedef T$ $type; };
template<class T$, int G$, int D$> struct $Bare<T$, G$, D$, 1> { typedef __underlying_type(T$) $type; };
template<class T$, int G$, int D$> struct $Of : $Bare<T$, G$, D$> {};
template<class T$, int G$, int D$> struct $Of<const T$, G$, D$> : $Of<T$, G$, D$> {};
template<class T$, int G$, int D$> struct $Of<volatile T$, G$, D$> : $Of<T$, G$, D$> {};
template<class T$, int G$, int D$> struct $Of<const volatile T$, G$, D$> : $Of<T$, G$, D$> {};
template<class T$, int G$, int D$> struct $Of<T$* __restrict__, G$, D$> : $Of<T$*, G$, D$> {};
template<class T$, int G$, int D$> struct $Of<T$&, G$, D$> : $Of<T$*, G$, D$> {};
template<class T$, int G$, int D$> struct $Of<T$&&, G$, D$> : $Of<T$*, G$, D$> {};
template<class T$, int G$, int D$>
struct $Of<T$*, G$, D$> { typedef $Pointer<T$*, typename $Of<T$, G$, D$ - 8>::$type> $type; };
template<class T$, $Size N$, int G$, int D$>
struct $Of<T$[N$], G$, D$> { typedef $Array<N$, typename $Of<T$, G$, D$>::$type> $type; };
template<class T$, $Size N$, int G$, int D$> struct $Of<const T$[N$], G$, D$> : $Of<T$[N$], G$, D$> {};
template<class T$, $Size N$, int G$, int D$> struct $Of<volatile T$[N$], G$, D$> : $Of<T$[N$], G$, D$> {};
template<class T$, $Size N$, int G$, int D$> struct $Of<const volatile T$[N$], G$, D$> : $Of<T$[N$], G$, D$> {};
template<class> struct $Member {};
template<class C$, class M$> struct $Member<M$ C$::*> { typedef M$ $type; };
template<class C$, class R$, class... A$> struct $Member<R$ (C$::*)(A$...)> {};
template<class C$, class R$, class... A$> struct $Member<R$ (C$::*)(A$...) const> {};
template<class T$, int G$, int D$, bool = (D$ >= 0)> struct $Fields { typedef $None $type; };
template<class T$, int G$, int D$, $Size S$ = sizeof(T$)>
__device__ $Record<T$, S$, alignof(T$), __is_empty(T$), typename $Fields<T$, G$, D$>::$type>* $record(int);
template<class, int, int> __device__ void $record(...);
template<class T$, int G$, int D$> struct $Bare<T$, G$, D$, 2> { typedef decltype($record<T$, G$, D$>(0)) $type; };
template<int G$, int D$, class... A$>
__device__ $List<$List<A$, typename $Of<A$, G$, D$>::$type>...>* $parameters(void (*)(A$...));
template<int, int> __device__ $None* $parameters(...);
template<class T$, T$> __global__ void $value();
template<class> struct $Core;
template<class P$, class T$> struct $Core<$Pointer<P$, T$>> : $Core<T$> {};
template<$Size N$, class T$> struct $Core<$Array<N$, T$>> : $Core<T$> {};
template<class T$, $Size S$, $Size A$, int E$> struct $Core<$Record<T$, S$, A$, E$, $None>*> { typedef T$ $type; };
template<class T$> using $StructIn = typename $Core<typename $Of<T$, 0, -1>::$type>::$type;
template<class... S$> struct $After { template<class T$> static __device__ T$* $at(S$..., $List<T$&>*, ...); };
template<class S$, class... A$> __device__ decltype(S$::$at(($List<A$&>*)0 ...)) $parameter(void (*)(A$...));`;

// The second overload finds what has no address: a bit-field or a reference.
const FIELD = `
#ifndef @
template<class T$, int G$, int D$, class M$ = typename $Member<decltype(&T$::@)>::$type>
__device__ $Field<%, ($Size)__INTADDR__(&((T$*)0)->@), typename $Of<M$, G$, D$ - 1>::$type>* $field%(int);
template<class T$, int, int, class = decltype(((T$*)0)->@ = 0)> __device__ $None* $field%(long);
#endif
template<class, int, int> __device__ void $field%(...);`;

const GROUP = "template<class T$, int D$> struct $Fields<T$, %, D$, true> { typedef $List<@> $type; };";

const PREFIX = "cuda_node_";

function expand(template: string): string {
  return template.replace(/(\w)\$/g, "$$$1").replaceAll("$", PREFIX);
}

/** Reaches through two pointers, or 24 structs. The compiler gives up at about 100. */
export const USUAL_DEPTH = 24;
/** Shows the fields of what a parameter points to, and of no struct among them. */
export const LEAST_DEPTH = 8;

/** Asks for the types of a function's parameters. */
export interface Question {
  /** An expression for a pointer to the function. */
  readonly pointer: string;
  /** The names to try as the fields of each struct. */
  readonly names: ReadonlySet<string>;
  readonly depth: number;
}

/** Several questions, for one run of the compiler. */
export class Probe {
  /** The code to append to the source. */
  readonly appendix: string;
  readonly expressions = new Map<Question, string>();
  readonly #names: string[];

  /**
   * `absent` are definitions that may have been left out by `#if`: each gets a stand-in that a qualified
   * name finds only when the real one is missing. `keywords` are never tried as fields.
   */
  constructor(
    questions: readonly Question[],
    absent: readonly (readonly string[])[] = [],
    keywords: ReadonlySet<string> = new Set(),
  ) {
    const indexes = new Map<string, number>();
    const groups = new Map<string, number>();
    const reports: string[] = [];
    for (const question of questions) {
      const list = [...question.names]
        .filter((name) => !keywords.has(name))
        .map((name) => `decltype($field${indexIn(indexes, name)}<T$, G$, D$>(0))`)
        .join(", ");
      const parameters = `${PREFIX}parameters<${indexIn(groups, list)}, ${question.depth}>(${question.pointer})`;
      // Not a template, whose arguments could not hold a private or an unnamed type.
      const report = `${PREFIX}report${reports.length}`;
      reports.push(`__global__ void ${report}(decltype(${parameters}));`);
      this.expressions.set(question, report);
    }
    this.#names = [...indexes.keys()];
    const field = expand(FIELD);
    this.appendix = [
      // These warn of numbers that an older NVRTC lacks, offsets in classes with bases, deprecated fields,
      // and that a PCH ends at #line.
      `\n\n#pragma nv_diag_suppress 1222\n#pragma nv_diag_suppress 1427, 1215, 1444, 20283\n#line 1 "${PROBE_FILE}"`,
      expand(TRAITS),
      ...this.#names.map((name, index) => field.replaceAll("%", `${index}`).split("@").join(name)),
      ...Array.from(groups, ([list, group]) =>
        expand(GROUP.split("@").join(list).replace(/%|G\$/g, `${group}`)),
      ),
      ...absent.map(standIn),
      ...reports,
      "",
    ].join("\n");
  }

  /** The answer to a question, from the symbols of the expressions. */
  answer(question: Question, lowered: ReadonlyMap<string, string>): Answer[] | undefined {
    const list = demangle(lowered.get(this.expressions.get(question) as string) ?? "")?.parameters?.[0];
    const seen = new Map<Term, Shape>();
    return (list && argumentsOf(list, "List"))?.map((pair) => {
      const [type, description] = argumentsOf(pair, "List") as Term[];
      return { type, shape: this.#shapeOf(description, seen) };
    });
  }

  /** A symbol spells each type once however often it is used, and so does the result. */
  #shapeOf(term: Term, seen: Map<Term, Shape>): Shape {
    const shape = seen.get(term) ?? this.#newShape(term, (inner) => this.#shapeOf(inner, seen));
    seen.set(term, shape);
    return shape;
  }

  #newShape(term: Term, shapeOf: (term: Term) => Shape): Shape {
    const pointer = argumentsOf(term, "Pointer");
    if (pointer) return { kind: "pointer", type: pointer[0], of: shapeOf(pointer[1]) };
    const array = argumentsOf(term, "Array");
    if (array) return { kind: "array", length: numberOf(array[0]), of: shapeOf(array[1]) };
    const record = argumentsOf(term, "Record");
    if (!record) return { kind: "plain", type: term };
    const [size, alignment, empty] = record.slice(1, 4).map(numberOf);
    const members = argumentsOf(record[4], "List")
      ?.filter((member) => member.kind !== "word")
      .map((member) => {
        const field = argumentsOf(member, "Field");
        return (
          field && {
            name: this.#names[numberOf(field[0])],
            offset: numberOf(field[1]),
            shape: shapeOf(field[2]),
          }
        );
      });
    return { kind: "record", type: record[0], size, alignment, isEmpty: empty === 1, members };
  }
}

/** The names of a failed probe that the compiler keeps for itself. Each release has more of them. */
export function keywordsIn(log: string): string[] {
  return Array.from(log.matchAll(/cuda_node_T::(_\w+)\)>/g), (found) => found[1]);
}

/** One parameter. */
export interface Answer {
  readonly type: Term;
  readonly shape: Shape;
}

export type Shape =
  | { readonly kind: "plain"; readonly type: Term }
  | { readonly kind: "pointer"; readonly type: Term; readonly of: Shape }
  | { readonly kind: "array"; readonly length: number; readonly of: Shape }
  | RecordShape;

export interface RecordShape {
  readonly kind: "record";
  readonly type: Term;
  readonly size: number;
  readonly alignment: number;
  readonly isEmpty: boolean;
  /** Absent past the question's depth. A member that has no address is `undefined`. */
  readonly members: readonly (Member | undefined)[] | undefined;
}

interface Member {
  readonly name: string;
  readonly offset: number;
  readonly shape: Shape;
}

/** The struct that a function's parameter is or leads to. This names even a private or unnamed one. */
export function structInParameter(pointer: string, index: number): string {
  const skipped = Array(index).fill("void*").join(", ");
  return `${PREFIX}StructIn<decltype(${PREFIX}parameter<${PREFIX}After<${skipped}> >(${pointer}))>`;
}

/** The struct that a field is or leads to. */
export function structInField(struct: string, field: string): string {
  return `${PREFIX}StructIn<${PREFIX}Member<decltype(&${struct}::${field})>::${PREFIX}type>`;
}

/** A pointer to a function whose one parameter has this type. */
export function takerOf(type: string): string {
  return `(void (*)(${type}))0`;
}

/** The expression whose symbol {@link readValue} turns into the value of a constant. */
export function valueExpression(type: string, constant: string): string {
  return `${PREFIX}value<${type}, ${constant}>`;
}

export function readValue(lowered: string): string | undefined {
  const name = demangle(lowered)?.name;
  const value = name && argumentsOf(name, "value")?.[1];
  return value && spell(value);
}

function standIn(path: readonly string[]): string {
  const absent = `${PREFIX}absent`;
  return path
    .slice(0, -1)
    .reduceRight(
      (inner, name) => `namespace ${name} { ${inner} }`,
      `namespace ${absent} { __global__ void ${path.at(-1)}(); } using namespace ${absent};`,
    );
}

function indexIn(indexes: Map<string, number>, key: string): number {
  if (!indexes.has(key)) indexes.set(key, indexes.size);
  return indexes.get(key) as number;
}

function numberOf(term: Term): number {
  return Number(spell(term));
}

function argumentsOf(term: Term, template: string): Term[] | undefined {
  const bare = term.kind === "pointer" ? term.of : term;
  return bare.kind === "template" && spell(bare.base) === PREFIX + template ? unpack(bare.args) : undefined;
}
