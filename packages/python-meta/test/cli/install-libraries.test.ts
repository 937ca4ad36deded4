import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PRODUCTS } from "@cuda-node/pathfinder/internal";
import { describeWith, program, scratchFolder } from "@cuda-node/testing";
import { expect, test } from "vitest";
import { libraryDownloads } from "../../src/cli/install/wheels.ts";
import { cudaNode } from "./command.ts";
import { CUDA_13 } from "./compiler-files.ts";
import { serveWheels, type Wheel } from "./wheel-index.ts";

const wheel = (version: string, libraries: string[], ...headers: string[]): Wheel => ({
  version,
  files: [
    ...libraries.map((name) => `nvidia/cu13/lib/lib${name}`),
    ...headers.map((name) => `nvidia/cu13/include/${name}`),
  ],
});

const WHEELS = {
  "nvidia-cublas": wheel("13.11.0.59", ["cublas.so.13", "cublasLt.so.13"], "cublas.h"),
  "nvidia-cusparse": wheel("12.9.8.2", ["cusparse.so.12"], "cusparse.h"),
  "nvidia-cusolver": wheel("12.4.2.4", ["cusolver.so.12"], "cusolverDn.h"),
  "nvidia-curand": wheel("10.4.5.76", ["curand.so.10"], "curand.h", "curand_kernel.h"),
  "nvidia-cufft": wheel("12.5.0.65", [], "cufft.h"),
};

/** A home with a compiler, and clients that know only a local index. */
async function machine() {
  const index = await serveWheels(WHEELS);
  const home = scratchFolder("dätä ");
  const folder = join(home, "cuda-13");
  const write = (file: string, text: string) => {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  };
  for (const file of CUDA_13) write(file, "");
  const env = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    CUDA_NODE_HOME: home,
    CUDA_NODE_MAJOR: "13",
    PIP_INDEX_URL: index.url,
    PIP_CONFIG_FILE: "/dev/null",
    PIP_NO_CACHE_DIR: "1",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    UV_DEFAULT_INDEX: index.url,
    UV_NO_CONFIG: "1",
    UV_NO_CACHE: "1",
  };
  return {
    index,
    home,
    folder,
    write,
    install: (...names: string[]) => cudaNode(["install", ...names], env),
    has: ({ files }: Wheel) => files.every((file) => readFileSync(join(folder, file), "utf8") === file),
    listing: () => readdirSync(home, { recursive: true }).sort(),
  };
}

test.each([12, 13])("all is every library of CUDA %i, each once and after those that it loads", (major) => {
  const names = (...asked: string[]) => libraryDownloads(asked, major).map(({ library }) => library);
  expect(names("cusolver", "all", "cublasLt").toSorted()).toEqual(PRODUCTS.toSorted());
  expect(names("cuSOLVER")).toEqual(["cusparse", "cublas", "cusolver"]);
  expect(libraryDownloads(["cupti"], major)[0].wheels).toEqual([
    major === 13 ? "nvidia-cuda-cupti==13.5.*" : "nvidia-cuda-cupti-cu12==12.9.*",
  ]);
});

test("--help names every library", async () => {
  const { stdout } = await cudaNode(["install", "--help"]);
  for (const name of PRODUCTS) expect(stdout).toContain(`${name},`);
});

describeWith([program("pip"), program("python3")], "from an index", () => {
  test("an interrupted run keeps whole libraries, and the next fetches only the rest", async () => {
    const { index, home, folder, install, has, listing } = await machine();
    const running = install("cusolver");
    index.beforeSending = async (project) => {
      if (project !== "nvidia-cusolver") return true;
      running.child.kill("SIGINT");
      await once(running.child, "exit");
      return false;
    };
    expect(await running).toMatchObject({
      code: 130,
      stderr: expect.stringMatching(
        /\[2\/4\] Installing cusparse.*\[3\/4\] Installing cublas.*cusolver for CUDA 13 was not installed/s,
      ),
    });
    expect(listing().filter((file) => /cusolver|installing/.test(file))).toEqual([]);

    Object.assign(index, { fetched: [], beforeSending: async () => true });
    expect((await install("cusolver")).stdout).toContain(`Installed cusolver for CUDA 13 in ${folder}`);
    expect(index.fetched).toEqual(["nvidia-cusolver"]);
    expect(
      (["cublas", "cusparse", "cusolver"] as const).map((name) => has(WHEELS[`nvidia-${name}`])),
    ).toEqual([true, true, true]);
    expect(readdirSync(home)).toEqual(["cuda-13"]);
  });

  test("runs at the same time each add their libraries", async () => {
    const { index, home, install, has } = await machine();
    const waiting: (() => void)[] = [];
    index.beforeSending = () =>
      new Promise((resolve) => {
        if (waiting.push(() => resolve(true)) >= 3) for (const release of waiting) release();
      });
    const outcomes = await Promise.all([install("curand"), install("curand"), install("cublas")]);
    expect(outcomes.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect([has(WHEELS["nvidia-curand"]), has(WHEELS["nvidia-cublas"])]).toEqual([true, true]);
    expect(readdirSync(home)).toEqual(["cuda-13"]);
  });

  test("a run that was killed while it moved files is finished, and another's file is kept aside", async () => {
    const { home, write, install, has } = await machine();
    const [library, header] = WHEELS["nvidia-curand"].files;
    write(library, library);
    write(header, "mine");
    const aside = /are now in (.*)/.exec((await install("curand")).stderr)?.[1] ?? "";
    expect(has(WHEELS["nvidia-curand"])).toBe(true);
    expect(readFileSync(join(aside, header), "utf8")).toBe("mine");
    expect(readdirSync(aside, { recursive: true })).not.toContain(library);
    rmSync(aside, { recursive: true });
    expect(readdirSync(home)).toEqual(["cuda-13"]);
  });

  test.each([
    ["cufft", "The wheels hold no cufft (library)"],
    ["nvtx", "for the reason that it gave above"],
  ])("a wheel of %s that is not whole, or not there, changes nothing", async (name, reason) => {
    const { install, listing } = await machine();
    const before = listing();
    expect(await install(name)).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
    expect(listing()).toEqual(before);
  });
});
