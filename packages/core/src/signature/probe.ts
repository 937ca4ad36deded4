// C++ has no reflection, but NVRTC tells the mangled name of any expression. So templates turn a
// kernel's parameters into one type that spells their sizes, alignments and fields, and we read its name.
import { type CParameter, type CStruct, type CType, isConst, layoutOfCType, typeOfTerm } from "./c-type.ts";
import { demangle, spell, type Term, unpack } from "./demangle.ts";

/** The file name that the compiler's messages give the probe. */
export const PROBE_FILE = "cuda-node-probe";

// Each $ becomes a prefix, because the user's macros (N, T, Size) are still defined here.
const TRAITS = `
typedef decltype(sizeof 0) $Size;
struct $None;
template<class...> struct $List;
template<class, class> struct $Pointer;
template<$Size, class> struct $Array;
template<class, $Size, $Size, int, class> struct $Record;
template<int, $Size, class> struct $Field;
template<class T$, int D$, int = __is_enum(T$) ? 1 : __is_class(T$) || __is_union(T$) ? 2 : 0>
struct $Bare { typedef T$ $type; };
template<class T$, int D$> struct $Bare<T$, D$, 1> { typedef __underlying_type(T$) $type; };
template<class T$, int D$> struct $Of : $Bare<T$, D$> {};
template<class T$, int D$> struct $Of<const T$, D$> : $Of<T$, D$> {};
template<class T$, int D$> struct $Of<volatile T$, D$> : $Of<T$, D$> {};
template<class T$, int D$> struct $Of<const volatile T$, D$> : $Of<T$, D$> {};
template<class T$, int D$> struct $Of<T$* __restrict__, D$> : $Of<T$*, D$> {};
template<class T$, int D$> struct $Of<T$*, D$> { typedef $Pointer<T$*, typename $Of<T$, D$ - 1>::$type> $type; };
template<class T$, $Size N$, int D$> struct $Of<T$[N$], D$> { typedef $Array<N$, typename $Of<T$, D$>::$type> $type; };
template<class T$, $Size N$, int D$> struct $Of<const T$[N$], D$> : $Of<T$[N$], D$> {};
template<class T$, $Size N$, int D$> struct $Of<volatile T$[N$], D$> : $Of<T$[N$], D$> {};
template<class> struct $Member {};
template<class C$, class M$> struct $Member<M$ C$::*> { typedef M$ $type; };
template<class C$, class R$, class... A$> struct $Member<R$ (C$::*)(A$...)> {};
template<class C$, class R$, class... A$> struct $Member<R$ (C$::*)(A$...) const> {};`;

// The second overload finds what has no address: a bit-field or a reference.
const FIELD = `
#ifndef @
template<class T$, int D$, class M$ = typename $Member<decltype(&T$::@)>::$type>
__device__ $Field<%, ($Size)__INTADDR__(&((T$*)0)->@), typename $Of<M$, D$>::$type>* $field%(int);
template<class T$, int, class = decltype(((T$*)0)->@ = 0)> __device__ $None* $field%(long);
#endif
template<class, int> __device__ void $field%(...);`;

// Structs are followed through two pointers, which ends lists and trees.
const REPORT = `
template<class T$, int D$, bool = (D$ >= 0)> struct $Fields { typedef $List<> $type; };
template<class T$, int D$> struct $Fields<T$, D$, true> { typedef $List<@> $type; };
template<class T$, int D$, $Size S$ = sizeof(T$)>
__device__ $Record<T$, S$, alignof(T$), __is_empty(T$), typename $Fields<T$, D$>::$type>* $record(int);
template<class, int> __device__ void $record(...);
template<class T$, int D$> struct $Bare<T$, D$, 2> { typedef decltype($record<T$, D$>(0)) $type; };
template<class... A$> __device__ $List<$List<A$, typename $Of<A$, 2>::$type>...>* $parameters(void (*)(A$...));
__device__ void $parameters(...);
template<class> __global__ void $report();`;

const PREFIX = "cuda_node_";

function expand(template: string): string {
  return template.replace(/(\w)\$/g, "$$$1").replaceAll("$", PREFIX);
}

/**
 * The code to append to a source. `absent` are kernels that may have been left out by `#if`: each gets a
 * stand-in that a qualified name finds only when the real one is missing.
 */
export function probeSource(fieldNames: readonly string[], absent: readonly string[][]): string {
  const fields = fieldNames.map((name, index) =>
    expand(FIELD).replaceAll("%", `${index}`).replaceAll("@", name),
  );
  const list = fieldNames.map((_, index) => expand(`decltype($field${index}<T$, D$>(0))`)).join(", ");
  const standIns = absent.map((path) =>
    path
      .slice(0, -1)
      .reduceRight(
        (inner, name) => `namespace ${name} { ${inner} }`,
        expand(`namespace $absent { __global__ void ${path.at(-1)}(); } using namespace $absent;`),
      ),
  );
  // These warn of offsets in classes with bases, deprecated fields, and that a PCH ends at #line.
  const head = `\n\n#pragma nv_diag_suppress 1427, 1215, 1444, 20283\n#line 1 "${PROBE_FILE}"`;
  return [head, expand(TRAITS), ...fields, expand(REPORT).replace("@", list), ...standIns, ""].join("\n");
}

/** The expression whose lowered name describes the function pointer `kernel`. */
export function probeExpression(kernel: string): string {
  return `${PREFIX}report<decltype(${PREFIX}parameters(${kernel}))>`;
}

/** Reads the lowered name of a {@link probeExpression}. */
export function readProbe(lowered: string, fieldNames: readonly string[]): CParameter[] | undefined {
  const report = demangle(lowered)?.name;
  const [list] = (report && argumentsOf(report, "report")) ?? [];
  const parameters = (list && argumentsOf(list, "List"))?.map((pair) => {
    const [type, description] = argumentsOf(pair, "List") as Term[];
    return { spelling: spell(type), type: readType(description, fieldNames) };
  });
  return parameters?.every(({ type }) => type !== undefined) ? (parameters as CParameter[]) : undefined;
}

function argumentsOf(term: Term, template: string): Term[] | undefined {
  const bare = term.kind === "pointer" ? term.of : term;
  return bare.kind === "template" && spell(bare.base) === PREFIX + template ? unpack(bare.args) : undefined;
}

function readType(term: Term, fieldNames: readonly string[]): CType | undefined {
  const pointer = argumentsOf(term, "Pointer");
  if (pointer) {
    const target = readType(pointer[1], fieldNames) ?? null;
    return { kind: "pointer", target, const: pointer[0].kind === "pointer" && isConst(pointer[0].of) };
  }
  const array = argumentsOf(term, "Array");
  if (array) {
    const element = readType(array[1], fieldNames);
    return element && { kind: "array", element, length: Number(spell(array[0])) };
  }
  const record = argumentsOf(term, "Record");
  return record ? (typeOfTerm(record[0]) ?? readStruct(record, fieldNames)) : typeOfTerm(term);
}

function readStruct([type, ...rest]: Term[], fieldNames: readonly string[]): CStruct {
  const [size, alignment, empty] = rest.slice(0, 3).map((term) => Number(spell(term)));
  const members = (argumentsOf(rest[3], "List") as Term[]).filter((term) => term.kind !== "word");
  const found = members
    .flatMap((member) => {
      const [index, offset, description] = argumentsOf(member, "Field") ?? [];
      const type = description && readType(description, fieldNames);
      if (!type) return [];
      const start = Number(spell(offset));
      return [{ name: fieldNames[Number(spell(index))], start, end: start + layoutOfCType(type).size, type }];
    })
    .sort((a, b) => a.start - b.start);
  // The members of a union overlap, and none of them speaks for those bytes.
  const apart = found.filter((a) => found.every((b) => a === b || a.end <= b.start || b.end <= a.start));
  const ends = [0, ...apart.map(({ end }) => end)];
  const onlyPadding = [...apart.map(({ start }) => start), size].every(
    (start, index) => start === 0 || start - ends[index] < Math.min(start & -start, alignment),
  );
  return {
    kind: "struct",
    name: spell(type),
    size,
    alignment,
    fields: apart.map(({ name, start, type }) => ({ name, offset: start, type })),
    complete: empty === 1 || (apart.length === members.length && onlyPadding),
  };
}
