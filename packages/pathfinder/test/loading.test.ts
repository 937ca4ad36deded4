import { describeWith, program } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { build, evaluate } from "./built.ts";
import { Machine } from "./machine.ts";

describeWith(program("cc"), "loading", () => {
  test("dependencies come first, from the library's own installation and major", async () => {
    const machine = new Machine();
    for (const file of ["/a/lib/libcublasLt.so.12", "/b/lib/libcublasLt.so.13", "/b/lib/libcublasLt.so.12"]) {
      build(machine, file);
    }
    build(machine, "/b/lib/libcublas.so.12", "", "/b/lib/libcublasLt.so.12");
    expect(await evaluate(machine, `load("cublas"); return find("cublasLt");`)).toEqual({
      name: "cublasLt",
      path: "/b/lib/libcublasLt.so.12",
      source: "loaded",
      major: 12,
    });
  });

  test.each([
    ["12.9", "12.1", "/a"],
    ["12.1", "12.9", "/b"],
  ])(
    "beside a compiler of %s, a library of %s leaves NVRTC as it was, and loads the later nvJitLink",
    async (compiler, library, linker) => {
      const machine = new Machine();
      for (const [root, version] of [
        ["/a", compiler],
        ["/b", library],
      ]) {
        for (const name of ["nvrtc.so.12", `nvrtc-builtins.so.${version}`, "nvJitLink.so.12"])
          build(machine, `${root}/lib/lib${name}`);
      }
      build(machine, "/b/lib/libcufft.so.11");
      expect(
        await evaluate(machine, `load("cufft"); return [find("nvrtc"), find("nvJitLink")];`),
      ).toMatchObject([
        { source: "loaded", path: "/a/lib/libnvrtc.so.12" },
        { source: "loaded", path: `${linker}/lib/libnvJitLink.so.12` },
      ]);
    },
  );

  test("a process stays with the major that it has loaded", async () => {
    const machine = new Machine("/a/lib/libnvjpeg.so.13", "/a/lib/libnvjpeg.so.12");
    build(machine, "/a/lib/libnppc.so.12");
    const body = `
      const major = () => pathfinder.findLibrary("nvjpeg", { env: { CUDA_PATH: root + "/a" } }).major;
      return [major(), load("nppc").major, major()];`;
    expect(await evaluate(machine, body)).toEqual([13, 12, 12]);
  });

  test("NVRTC's builtins are in the process before it asks for them by bare name", async () => {
    const machine = new Machine();
    build(machine, "/a/lib/libnvrtc-builtins.so.13.0");
    build(machine, "/a/lib/libnvrtc.so.13", "", "/a/lib/libnvrtc-builtins.so.13.0");
    expect(await evaluate(machine, `return load("nvrtc").path;`)).toBe("/a/lib/libnvrtc.so.13");
  });

  test("a copy that the system refuses is passed over", async () => {
    const machine = new Machine().write("/a/lib/libnvjpeg.so.13", "not a library");
    build(machine, "/b/lib/libnvjpeg.so.13");
    expect(await evaluate(machine, `return load("nvjpeg").path;`)).toBe("/b/lib/libnvjpeg.so.13");
  });

  test("a missing dependency is named", async () => {
    const machine = new Machine();
    // The system's loader would find one of the toolkit's libraries on a machine that has it.
    build(machine, "/elsewhere/libcutensor.so.2");
    build(machine, "/a/lib/libcutensorMg.so.2", "", "/elsewhere/libcutensor.so.2");
    const message = await evaluate(
      machine,
      `try { load("cutensorMg"); } catch (error) { return error.message; }`,
    );
    expect(message).toMatch(/\/a\/lib\/libcutensorMg.so.2: it did not load: .*it needs cutensor/);
  });

  test("what other code loaded comes first, and brings its installation's headers", async () => {
    const machine = new Machine("/theirs/include/cuda_runtime.h", "/b/include/cuda_runtime.h");
    build(machine, "/theirs/lib64/libnvrtc.so.13.0.88");
    build(machine, "/a/lib/libnvrtc.so.13");
    const body = `
      const handle = addon().open(root + "/theirs/lib64/libnvrtc.so.13.0.88", {});
      const headers = pathfinder.findToolchain(options).includePaths;
      return [find("nvrtc"), load("nvrtc").handle === handle, headers];`;
    expect(await evaluate(machine, body)).toEqual([
      { name: "nvrtc", path: "/theirs/lib64/libnvrtc.so.13.0.88", source: "loaded", major: 13 },
      true,
      ["/theirs/include"],
    ]);
  });

  test("finding loads nothing, not even the addon", async () => {
    const machine = new Machine();
    build(machine, "/a/lib/libnvrtc.so.13");
    const body = `
      const maps = () => process.getBuiltinModule("fs").readFileSync("/proc/self/maps", "utf8");
      const mapped = () => ["libnvrtc", "cuda_node.node"].map((name) => maps().includes(name));
      return [find("nvrtc").source, mapped(), load("nvrtc").source, mapped()];`;
    expect(await evaluate(machine, body)).toEqual(["roots", [false, false], "roots", [true, true]]);
  });
});
