import { copyFileSync, linkSync, readFileSync, symlinkSync } from "node:fs";
import { describeWith, program } from "@cuda-node/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { build, buildDll, evaluate } from "./built.ts";
import { Machine, toolkit } from "./machine.ts";

describeWith(program("cc"), "a library under the name of another version", () => {
  test.each([symlinkSync, linkSync, copyFileSync])("is passed over, when made by %o", (make) => {
    const machine = new Machine("/a/lib/readme", "/b/lib/libnvrtc.so.13");
    build(machine, "/old/libnvrtc.so.12");
    make(`${machine.root}/old/libnvrtc.so.12`, `${machine.root}/a/lib/libnvrtc.so.13`);
    expect(machine.explain("library", "nvrtc", { major: 13, roots: ["/a", "/b"] })).toMatchObject({
      found: { path: "/b/lib/libnvrtc.so.13" },
      passedOver: [{ path: "/a/lib/libnvrtc.so.13", reason: "it is really libnvrtc.so.12, from CUDA 12" }],
    });
    expect(machine.installations({ roots: ["/a"] })).toEqual([]);
  });

  test.each([
    ["cudart", "libcudart.so.13", "libcudart.so.12", ", from CUDA 13"],
    ["cudart", "libcudart.so.11.0", "libcudart.so.12", ""],
    ["cudart", "libcudart-d0da41ae.so.12", "libcudart.so.13.0.48", ", from CUDA 12"],
    ["nvrtc", "libnvrtc.alt.so.12", "libnvrtc.so.13", ", from CUDA 12"],
    ["cufft", "libcufft.so.11", "libcufft.so.12", ", from CUDA 12"],
    ["curand", "libcurand.so.10", "libcurand.so.11", ""],
    ["cudnn", "libcudnn.so.8", "libcudnn.so.9", ""],
  ])("%s: %s is not %s", (name, real, label, from) => {
    const machine = new Machine().link(`/a/${label}`, `/old/${real}`);
    build(machine, `/old/${real}`);
    expect(machine.explain("library", name, { roots: ["/a"] })).toMatchObject({
      passedOver: [{ path: `/a/${label}`, reason: `it is really ${real}${from}` }],
    });
    expect(machine.find("library", name, { roots: ["/a"] })).toBeUndefined();
  });

  test("is told by what it needs, where both majors use one name", () => {
    const machine = new Machine(...toolkit("/a", "13.0"));
    build(machine, "/old/libnvJitLink.so.12");
    build(machine, "/a/lib64/libcusparse.so.12", "", "/old/libnvJitLink.so.12");
    const { passedOver } = machine.explain("library", "cusparse", { major: 13, roots: ["/a"] });
    expect(passedOver).toEqual([
      { path: "/a/lib64/libcusparse.so.12", reason: "it is from CUDA 12, not 13" },
    ]);
  });

  test("is told by where its link leads, where nothing else says", () => {
    const machine = new Machine(
      ...toolkit("/a", "13.0"),
      ...toolkit("/old", "12.9"),
      "/old/lib64/libcufile.so.0",
    );
    machine.link("/a/lib64/libcufile.so.0", "/old/lib64/libcufile.so.0");
    expect(machine.explain("library", "cufile", { roots: ["/a"] }).found?.major).toBe(12);
  });

  test("is not handed out when other code has loaded it", async () => {
    const machine = new Machine("/b/lib/libnvjpeg.so.13");
    build(machine, "/old/libnvjpeg.so.12");
    copyFileSync(`${machine.root}/old/libnvjpeg.so.12`, `${machine.root}/old/libnvjpeg.so.13`);
    const body = `addon().open(root + "/old/libnvjpeg.so.13", {}); return find("nvjpeg").path;`;
    expect(await evaluate(machine, body)).toBe("/b/lib/libnvjpeg.so.13");
  });

  test("is not left for the system to load as a dependency", async () => {
    const machine = new Machine().link("/a/lib/libcutensor.so.2", "/old/libcutensor.so.1");
    build(machine, "/old/libcutensor.so.1");
    build(machine, "/a/lib/libcutensorMg.so.2");
    const message = await evaluate(
      machine,
      `try { load("cutensorMg"); } catch (error) { return error.message; }`,
    );
    expect(message).toContain(
      "/a/lib/libcutensorMg.so.2: it did not load: /a/lib/libcutensor.so.2 is the wrong version",
    );
  });

  test("damaged tables never stop a search", () => {
    const machine = new Machine("/b/libnvjpeg.so.13");
    build(machine, "/a/libnvjpeg.so.13");
    const whole = readFileSync(`${machine.root}/a/libnvjpeg.so.13`);
    const damage = fc.array(fc.tuple(fc.integer({ min: 4, max: 600 }), fc.nat(255)), { minLength: 8 });
    const property = fc.property(damage, (changes) => {
      const bytes = Buffer.from(whole);
      for (const [at, value] of changes) bytes[at] = value;
      machine.write("/a/libnvjpeg.so.13", bytes);
      expect(machine.find("library", "nvjpeg", { roots: ["/a", "/b"] })).toMatch(/libnvjpeg/);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describeWith(program("x86_64-w64-mingw32-g++-posix"), "a DLL under the name of another version", () => {
  const options = { platform: "win32", major: 13, roots: ["/a"] } as const;

  test("is passed over", () => {
    const machine = new Machine("/a/bin/readme");
    buildDll(machine, "/old/nvrtc64_120_0.dll");
    copyFileSync(`${machine.root}/old/nvrtc64_120_0.dll`, `${machine.root}/a/bin/nvrtc64_130_0.dll`);
    expect(machine.explain("library", "nvrtc", options).passedOver).toEqual([
      { path: "/a/bin/nvrtc64_130_0.dll", reason: "it is really nvrtc64_120_0.dll, from CUDA 12" },
    ]);
  });

  test("is told by what it needs, where both majors use one name", () => {
    const machine = new Machine();
    buildDll(machine, "/old/nvJitLink_120_0.dll");
    buildDll(machine, "/a/bin/cusparse64_12.dll", "/old/nvJitLink_120_0.dll");
    expect(machine.explain("library", "cusparse", options).passedOver).toEqual([
      { path: "/a/bin/cusparse64_12.dll", reason: "it is from CUDA 12, not 13" },
    ]);
  });
});
