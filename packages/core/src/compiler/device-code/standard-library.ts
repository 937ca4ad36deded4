// The part of the C and C++ libraries that nvcc lets device code use. Only what the code names is declared.
import { floatMacros } from "../standard-macros.ts";
import type { Declaration } from "./declarations.ts";
import { IS_WINDOWS } from "./host-macros.ts";
import { ALGORITHMS, POLICY, thrustAlgorithm } from "./thrust.ts";

const LONG = IS_WINDOWS ? "long long" : "long";
/** Of `int_fast16_t` and `int_fast32_t`. */
const FAST_BITS = IS_WINDOWS ? 32 : 64;

const C_TYPES = cTypes();

function cTypes(): Map<string, string> {
  const widths = { 8: "char", 16: "short", 32: "int", 64: LONG };
  const signed = {
    ...Object.fromEntries(
      Object.entries(widths).flatMap(([bits, type]) => [
        [bits, type],
        [`_least${bits}`, type],
      ]),
    ),
    ptr: LONG,
    max: LONG,
    _fast8: "char",
    _fast16: widths[FAST_BITS],
    _fast32: widths[FAST_BITS],
    _fast64: LONG,
  };
  return new Map([
    ...Object.entries(signed).flatMap(([name, type]): [string, string][] => [
      [`int${name}_t`, `signed ${type}`],
      [`uint${name}_t`, `unsigned ${type}`],
    ]),
    ...Object.entries(widths).flatMap(([bits, type]): [string, string][] => [
      [`u_int${bits}_t`, `unsigned ${type}`],
      [`__uint${bits}_t`, `unsigned ${type}`],
      [`__int${bits}_t`, `signed ${type}`],
    ]),
    ...["short", "int", "long"].flatMap((type) =>
      ["u", "u_"].map((u): [string, string] => [u + type, `unsigned ${type}`]),
    ),
    ...["ssize_t", "off_t", "off64_t", "time_t"].map((name): [string, string] => [name, LONG]),
    ["u_char", "unsigned char"],
    ["FILE", "struct _IO_FILE"],
    ["float_t", "float"],
    ["double_t", "double"],
  ]);
}

/** libcu++ makes `int64_t` a `long long` for NVRTC. The host's compiler, which the code was written for, may not. */
export function withHostIntegers(toolkit: string): string {
  return toolkit
    .replace(/(using (u?)int_fast(?:16|32)_t += )u?int\d+_t;/g, `$1$2int${FAST_BITS}_t;`)
    .replace(/typedef (u?)int\d+_t (u?int_fast(?:16|32)_t;)/g, `typedef $1int${FAST_BITS}_t $2`)
    .replace(/(using u?int64_t += (?:un)?signed) long long;/g, `$1 ${LONG};`)
    .replace(/(typedef (?:un)?signed) long long (u?int64_t;)/g, `$1 ${LONG} $2`);
}

const UNARY =
  /^(a?(sin|cos|tan)h?|exp(2|m1)?|log(2|10|1p|b)?|sqrt|cbrt|erfc?|[lt]gamma|ceil|floor|trunc|l{0,2}(round|rint)|nearbyint|fabs|ilogb|is(nan|inf|finite)|signbit)$/;
const BINARY = /^(pow|atan2|hypot|fmod|remainder|fmin|fmax|fdim|copysign|nextafter)$/;
const SCALING = /^(ldexp|scalbl?n|frexp)$/;
const OF_COMPLEX = /^(abs|exp|log|pow|sqrt|a?(sin|cos|tan)h?)$/;
const OTHER_GLOBALS =
  /^(l{0,2}abs|fmaf?|(ldexp|frexp|modf|scalbl?n|remquo|nan)f?|mem(cpy|set)|printf|malloc|free|size_t|ptrdiff_t|clock(_t)?)$/;

/** An integer, or a mixture of types, computes as a double. */
const PROMOTION = `template<class T> struct cuda_node_number {};
${"bool,char,signed char,unsigned char,short,unsigned short,int,unsigned,long,unsigned long,long long,unsigned long long"
  .split(",")
  .map((type) => `template<> struct cuda_node_number<${type}> { typedef int integer; typedef int any; };`)
  .join(" ")}
template<> struct cuda_node_number<float> { typedef int any; }; template<> struct cuda_node_number<double> { typedef int any; };`;

function promoted(name: string): string[] {
  if (UNARY.test(name) || SCALING.test(name))
    return [
      `template<class T, typename cuda_node_number<T>::integer = 0, class... R> __device__ auto ${name}(T x, R... rest) -> decltype(${name}(0.0, rest...)) { return ${name}(double(x), rest...); }`,
    ];
  const types = BINARY.test(name) ? ["A", "B"] : name === "fma" ? ["A", "B", "C"] : [];
  if (types.length === 0) return [];
  const each = (spell: (type: string) => string): string => types.map(spell).join(", ");
  const head = `template<${each((type) => `class ${type}`)}, ${each((type) => `typename cuda_node_number<${type}>::any = 0`)}>`;
  return [
    `${head} __device__ double ${name}(${each((type) => `${type} x${type}`)}) { return ${name}(${each((type) => `double(x${type})`)}); }`,
  ];
}

/** NVRTC has a `pow(float, int)` that gives a float, where C++ gives a double. No overload can outrank it. */
const POWER = `template<class A, class B> __device__ auto cuda_node_pow(A a, B b) -> decltype(pow(a, b)) { return pow(a, b); }
__device__ inline double cuda_node_pow(float a, int b) { return pow(double(a), double(b)); }`;

const TYPEOF = `template<class T> struct cuda_node_value_of { typedef T type; };
template<class T> struct cuda_node_value_of<T&> { typedef T type; }; template<class T> struct cuda_node_value_of<T&&> { typedef T type; };
template<class T> using cuda_node_typeof = typename cuda_node_value_of<T>::type;`;

/** The exponent is a literal, and no int. The compiler works out constants only in a direct call. */
const OTHER_ARGUMENTS = /\s*\((?:[^()]|\([^()]*\))*,[\s-]*\d*\.\d*f?\s*\)/y;

/** For code that declares no `pow` of its own. */
export function withStandardPower(code: string): string {
  const call = /"(?:[^"\\\n]|\\.)*"|(?:(?<![\w>])::|(?<![\w.]|->|::\s*))(?:std::)?pow(?=\s*\()/g;
  return code.replace(call, (found, at) => {
    OTHER_ARGUMENTS.lastIndex = at + found.length;
    return found.startsWith('"') || OTHER_ARGUMENTS.test(code) ? found : "cuda_node_pow";
  });
}

/** It gives `b` where `left` is less than `right`. */
function extreme(name: string, left: string, right: string): string {
  const head = "template<class T> __device__ constexpr";
  return `${head} const T& ${name}(const T& a, const T& b) { return ${left} < ${right} ? b : a; }
    template<class T, class Less> __device__ constexpr const T& ${name}(const T& a, const T& b, Less less) { return less(${left}, ${right}) ? b : a; }
    ${head} T cuda_node_${name}(const T* a, const T* end) { return a + 1 == end ? *a : (${name})(*a, cuda_node_${name}(a + 1, end)); }
    ${head} T ${name}(::std::initializer_list<T> all) { return cuda_node_${name}(all.begin(), all.end()); }`;
}

/** Device code can use nothing in these, but may be given a struct that holds one. So each has only its size, in pointers. */
function opaque(head: string, name: string, pointers: number): string {
  return `${head} class ${name} { void* cuda_node_private[${pointers}]; };`;
}

/** libcu++ lacks these, or has them only in headers that take a second to parse. */
const OWN: Readonly<Record<string, string>> = {
  min: extreme("min", "b", "a"),
  max: extreme("max", "a", "b"),
  clamp:
    "template<class T> __device__ constexpr const T& clamp(const T& x, const T& low, const T& high) { return x < low ? low : high < x ? high : x; }",
  swap: "template<class T> __device__ void swap(T& a, T& b) { T was = static_cast<T&&>(a); a = static_cast<T&&>(b); b = static_cast<T&&>(was); }",
  nullptr_t: "typedef decltype(nullptr) nullptr_t;",
  maximum:
    "template<class T> struct maximum { __device__ constexpr T operator()(const T& a, const T& b) const { return a < b ? b : a; } };",
  minimum:
    "template<class T> struct minimum { __device__ constexpr T operator()(const T& a, const T& b) const { return a < b ? a : b; } };",
  vector: `${opaque("template<class>", "vector", 3)} template<> class vector<bool>;`,
  string: opaque("", "string", 4),
  shared_ptr: opaque("template<class>", "shared_ptr", 2),
  unique_ptr: opaque("template<class>", "unique_ptr", 1),
};

const IN_LIBCUDACXX = Object.entries({
  type_traits:
    /^(is_(?!sorted|heap|perm|partit)\w+|(enable_if|conditional|decay|common_type|extent|rank|result_of|underlying_type|invoke_result|aligned_storage|type_identity|make_(un)?signed|(remove|add)_(cv|cvref|const|volatile|pointer|extent|\w*reference))(_t)?|(conjunction|disjunction|negation|alignment_of|has_virtual_destructor|extent|rank)(_v)?|(integral|bool)_constant|(true|false)_type|void_t)$/,

  utility:
    /^(pair|make_pair|declval|addressof|exchange|(make_)?(index|integer)_sequence|index_sequence_for)$/,
  tuple: /^(tuple|make_tuple|forward_as_tuple|tuple_cat|tie|get|apply|tuple_(size_v|element_t))$/,
  array: /^array$/,
  complex: /^(complex|conj|real|imag|polar|arg|norm)$/,
  functional:
    /^(plus|minus|multiplies|divides|modulus|(bit|logical)_(and|or|xor|not)|less|greater|(less|greater)_equal|(not_)?equal_to|negate)$/,
  iterator:
    /^(iterator(_traits)?|\w+_iterator_tag|reverse_iterator|size|begin|end|distance|advance|next|prev)$/,
  cstddef: /^(byte|max_align_t)$/,
  numeric: /^(gcd|lcm|accumulate|iota)$/,
  optional: /^(optional|nullopt(_t)?|make_optional)$/,
  ratio: /^ratio$/,
  "__algorithm/minmax.h": /^minmax$/,
  bit: /^(bit_cast|popcount|count[lr]_(zero|one)|bit_(ceil|floor|width)|has_single_bit)$/,
});

/** These are in `std` itself, where the user's code can specialise them and a structured binding looks. */
const SPECIALISABLE: Readonly<Record<string, { text: string; header: string }>> = {
  numeric_limits: {
    text: `template<class T> struct numeric_limits : ::cuda::std::numeric_limits<T> {};
    ${["const", "volatile", "const volatile"].map((cv) => `template<class T> struct numeric_limits<${cv} T> : numeric_limits<T> {};`).join(" ")}`,
    header: "cuda/std/limits",
  },
  // libcu++ declares them there.
  tuple_size: { text: "", header: "cuda/std/tuple" },
  tuple_element: { text: "", header: "cuda/std/tuple" },
};

export interface StandardLibrary {
  /** The headers of libcu++ that must come before it. */
  readonly includes: readonly string[];
  readonly text: string;
}

/** The user's own declarations. */
export interface Declared {
  named(name: string): readonly Declaration[];
  /** Those at namespace scope that are compiled. */
  readonly kept: ReadonlySet<Declaration>;
}

/** For code with these tokens. */
export function standardLibraryFor(words: readonly string[], declared: Declared): StandardLibrary {
  const unique = new Set(words);
  const isFree = (name: string): boolean => declared.named(name).every(({ isInstance }) => isInstance);
  const keptIn = (namespaces: string, name: string): Declaration[] =>
    declared.named(name).filter((each) => declared.kept.has(each) && `${each.namespaces}` === namespaces);
  const includes = new Set<string>();
  const lines = [
    ...[...C_TYPES].flatMap(([name, type]) =>
      (unique.has(name) || /^u?int\d+_t/.test(name)) && keptIn("", name).every(({ qualifier }) => qualifier)
        ? `typedef ${type} ${name};`
        : [],
    ),
    PROMOTION,
    ...[...unique].flatMap((name) =>
      keptIn("", name).some(({ templates }) => templates.length > 0) ? [] : promoted(name),
    ),
    unique.has("pow") ? POWER : "",
    unique.has("cuda_node_typeof") ? TYPEOF : "",
    // On some hosts the standard's headers bring these.
    ...Object.entries(floatMacros()).flatMap(([name, value]) =>
      unique.has(name) && isFree(name) ? `#define ${name} ${value}` : [],
    ),
  ];
  const isSpecialised = (name: string): boolean =>
    declared.named(name).some((each) => declared.kept.has(each) && isInStd(each) && each.isInstance);
  for (const namespace of ["std", "thrust"]) {
    const names = namesFrom(namespace, words, isFree);
    for (const [name, { text, header }] of namespace === "std" ? Object.entries(SPECIALISABLE) : []) {
      const isOwn = keptIn("namespace std", name).some(({ isInstance }) => !isInstance);
      if (!(names.delete(name) || isSpecialised(name)) || isOwn) continue;
      includes.add(header);
      lines.push(`namespace std { ${text} }`);
    }
    const members = [...names].flatMap((name) => {
      const member = memberOf(namespace, name, unique.has("complex"));
      return member ? { ...member, name } : [];
    });
    for (const { header } of members) if (header) includes.add(header);
    const inner = `cuda_node_${namespace}`;
    const texts = members.map(({ text }) => text);
    if (texts.some((text) => text.includes("cuda_node_policy"))) texts.unshift(POLICY);
    // What the user's code puts in the namespace is found first, but a function must not hide those that it overloads.
    const overloaded = members
      .filter(({ name }) => keptIn(`namespace ${namespace}`, name).some(({ kind }) => kind === "function"))
      .map(({ name }) => `using ${inner}::${name};`);
    lines.push(
      `namespace ${namespace} { namespace ${inner} { ${texts.join(" ")} } using namespace ${inner}; ${overloaded.join(" ")} }`,
    );
  }
  return { includes: [...includes].sort(), text: lines.join("\n") };
}

function isInStd({ namespaces, qualifier }: Declaration): boolean {
  return qualifier === "std" || `${namespaces}` === "namespace std";
}

/** The names that the code may take from a namespace. */
function namesFrom(
  namespace: string,
  words: readonly string[],
  isFree: (name: string) => boolean,
): Set<string> {
  const isOpen = words.some(
    (word, at) => word === namespace && words[at - 1] === "namespace" && words[at + 1] === ";",
  );
  return new Set(
    words.filter((word, at) =>
      words[at - 1] === "::"
        ? words[at - 2] === namespace && words[at - 4] !== "cuda"
        : isOpen &&
          /^[<(]$/.test(words[at + 1]) &&
          !/^(\.|->)$/.test(words[at - 1]) &&
          !/^(min|max)$/.test(word) &&
          isFree(word),
    ),
  );
}

/** How a namespace declares a name, and the header of libcu++ that this needs. */
function memberOf(
  namespace: string,
  name: string,
  hasComplex: boolean,
): { text: string; header?: string } | undefined {
  if (Object.hasOwn(OWN, name)) return { text: OWN[name] };
  const algorithm = namespace === "thrust" && thrustAlgorithm(name);
  if (algorithm) return algorithm;
  if (hasComplex && OF_COMPLEX.test(name))
    return { text: `using ::${name}; ${complexOverload(name)}`, header: "cuda/std/complex" };
  const isMaths = [name, name.replace(/f$/, "")].some((each) => UNARY.test(each) || BINARY.test(each));
  if (isMaths || OTHER_GLOBALS.test(name) || C_TYPES.has(name)) return { text: `using ::${name};` };
  const header = ALGORITHMS.has(name)
    ? `__algorithm/${name}.h`
    : IN_LIBCUDACXX.find(([, pattern]) => pattern.test(name))?.[0];
  return header ? { text: `using ::cuda::std::${name};`, header: `cuda/std/${header}` } : undefined;
}

function complexOverload(name: string): string {
  return `template<class T, class... R> __device__ auto ${name}(const ::cuda::std::complex<T>& z, R... rest) { return ::cuda::std::${name}(z, rest...); }`;
}
