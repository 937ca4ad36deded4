import { describe, expect, test } from "vitest";
import { CompileError } from "../../../src/index.ts";
import { failure, program } from "./support.ts";

describe("an error in such a file", () => {
  test("has its own file and line, and no word of the host's code", async () => {
    const error = await failure(
      program("void a() {\n  std::vector<int> v;\n}\n__global__ void k(int* x) {\n  *x = oops;\n}"),
      { name: "k.cu" },
    );
    expect(error).toBeInstanceOf(CompileError);
    expect(error.diagnostics).toMatchObject([
      { file: "k.cu", line: 6, message: 'identifier "oops" is undefined' },
    ]);
  });

  test.each([
    ["a host function", "int helper() { return 1; }", "helper()", /host's helper.*__device__/],
    ["a host variable", "int count = 1;", "count", /host's count/],
    [
      "a function that uses the host's library",
      "__device__ int f() { return std::rand(); }",
      "f()",
      /"rand".*left out.*iostream/s,
    ],
    ["a struct that does", "struct S { std::map<int, int> v; };", "sizeof(S)", /std::map.*left out/s],
    [
      "a use of a container",
      "struct S { std::vector<int> v; };",
      "((S*)x)->v.size()",
      /vector.*has no member "size"/s,
    ],
    [
      "a field whose type is missing",
      '#include "dx.h"\nstruct V { Float3 at; };\n__device__ V* all;',
      "((V*)x)[1].at.x",
      /"Float3"/,
    ],
    ["a header that is missing", '#include "sizes.h"', "WIDTH", /without sizes\.h.*"WIDTH".*includePaths/s],
    ["a failed assertion", 'constexpr int N = 3; static_assert(N % 2 == 0, "odd");', "N", /odd/],
    ["a brace that is not closed", "void f() {", "1", /\(2\).*nothing matches this "{"/],
    ["a texture reference", "texture<int, 1> old;", "tex1Dfetch(old, 0)", /texture objects/],
  ])("names %s", async (_, code, value, message) => {
    expect((await failure(program(`${code}\n__global__ void k(int* x) { *x = ${value}; }`))).message).toMatch(
      message,
    );
  });

  test.each([
    [
      "an overload's body",
      "__device__ int f(double) { return 1; }\n__device__ int f(int) { return lost(); }",
      "f(0)",
    ],
    [
      "an overload's parameter",
      "__device__ int f(double) { return 1; }\n__device__ int f(lost x) { return 2; }",
      "f(0)",
    ],
    [
      "an overload's mark",
      "__device__ int f(double) { return 1; }\nLOST_MARK int f(int) { return 2; }",
      "f(0)",
    ],
    [
      "a specialisation",
      "template<class T> struct S { enum { n = 1 }; };\ntemplate<> struct S<int> { enum { n = lost }; };",
      "S<int>::n",
    ],
    [
      "a constant that hides another",
      "const int n = 1;\nnamespace a { const int n = lost;\n__device__ int f() { return n; } }",
      "a::f()",
    ],
    [
      "a specialisation's argument",
      "template<class T> struct S { enum { n = 1 }; };\ntemplate<> struct S<lost> { enum { n = 2 }; };",
      "S<int>::n",
    ],
    [
      "a function's specialisation",
      "template<class T> __device__ int f() { return 1; }\ntemplate<> __device__ int f<lost>() { return 2; }",
      "f<int>()",
    ],
    [
      "a constructor",
      "struct S {\n int n;\n __device__ S(double) : n(1) {}\n __device__ S(lost)\n : n(2) {}\n};",
      "S(0).n",
    ],
    [
      "an overload with a standard type",
      "__device__ int f(double) { return 1; }\n__device__ std::size_t f(lost x)\n{ return 2; }",
      "f(0)",
    ],
    ["fields that a macro declares", "struct S {\n int a;\n LOST_FIELDS(b);\n};", "sizeof(S)"],
  ])("in %s never lets something else take its place", async (_, code, value) => {
    const source = program(`#include "gone.h"\n${code}\n__global__ void k(int* x) { *x = ${value}; }`);
    for (const options of [{}, { arch: "sm_80" }, { output: "ltoir" }])
      expect((await failure(source, options)).message).toMatch(/lost/i);
  });
});

test("an error that spreads through many declarations is refused early, with its cause", async () => {
  const chain = Array.from({ length: 500 }, (_, i) => `typedef T${i} T${i + 1};`).join("\n");
  const { message } = await failure(program(`typedef Unknown T0;\n${chain}\n__global__ void k(T500* x) {}`));
  expect(message).toContain('"Unknown" is undefined');
  expect(message).not.toContain("T20");
});
