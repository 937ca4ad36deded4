import { checkDriverMajor, cudaVersionForPtx, ptxVersion } from "@cuda-node/native/internal/marshal";
import { expect, test } from "vitest";

test("the PTX version is the directive's, not a comment's", () => {
  expect(ptxVersion("// .version 1.0\n/* .version 2.0\n*/ .version 8.8\n.target sm_90")).toBe("8.8");
});

test("a byte-order mark and CRLF change nothing", () => {
  expect(ptxVersion("\ufeff// made here\r\n\r\n.version 9.0\r\n")).toBe("9.0");
});

test.each(["", "__global__ void k() {}", "/* .version 8.0", ".target sm_90\n.version 8.0"])(
  "%j is not PTX",
  (text) => {
    expect(() => ptxVersion(text)).toThrow(/not PTX/);
  },
);

test.each([
  ["6.3", 10000],
  ["7.8", 11080],
  ["8.5", 12050],
  ["8.6", 12070],
  ["8.8", 12090],
  ["9.5", 13050],
])("PTX %s needs CUDA %i", (ptx, cuda) => {
  expect(cudaVersionForPtx(ptx)).toBe(cuda);
});

test.each(["8.9", "9.6", "10.0", "8", "constructor"])("PTX %s is unknown", (version) => {
  expect(() => cudaVersionForPtx(version)).toThrow(RangeError);
});

test("a driver of an older major is named, and a newer one passes", () => {
  expect(() => checkDriverMajor(13, 12090)).toThrow(
    /CUDA 13, and the driver supports CUDA 12\.9.*bindings-12/,
  );
  expect(() => checkDriverMajor(13, 13000)).not.toThrow();
  expect(() => checkDriverMajor(12, 13000)).not.toThrow();
});
