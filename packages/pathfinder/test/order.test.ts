import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Machine, toolkit } from "./machine.ts";

const CUBLAS = "libcublas.so.13";

test("sources are tried in the documented order", () => {
  const copies = [
    ["roots", `/mine/${CUBLAS}`],
    ["CUDA_PATH", `/path/lib64/${CUBLAS}`],
    ["CUDA_HOME", `/home-variable/lib64/${CUBLAS}`],
    ["python", `/venv/lib/python3.12/site-packages/nvidia/cu13/lib/${CUBLAS}`],
    ["conda", `/conda/lib/${CUBLAS}`],
    ["CUDA_NODE_HOME", `/data/cuda-13/nvidia/cu13/lib/${CUBLAS}`],
    ["loader", `/somewhere/${CUBLAS}`],
    ["nvcc", `/toolkit/lib64/${CUBLAS}`],
    ["system", `/usr/local/cuda/lib64/${CUBLAS}`],
  ];
  const machine = new Machine("/toolkit/bin/nvcc", ...copies.map(([, path]) => path));
  const env = {
    CUDA_PATH: "/path",
    CUDA_HOME: "/home-variable",
    VIRTUAL_ENV: "/venv",
    CONDA_PREFIX: "/conda",
    CUDA_NODE_HOME: "/data",
    LD_LIBRARY_PATH: "/somewhere",
    PATH: "/toolkit/bin",
  };
  for (const [source, path] of copies) {
    const { found } = machine.explain("library", "cublas", { env, roots: ["/mine"] });
    expect(found).toEqual({ name: "cublas", path, source, major: 13 });
    rmSync(machine.root + path);
  }
  expect(machine.find("library", "cublas", { env, roots: ["/mine"] })).toBeUndefined();
});

test("an earlier place beats a newer major, unless the major is asked for", () => {
  const machine = new Machine("/old/lib64/libcublas.so.12", `/usr/local/cuda/lib64/${CUBLAS}`);
  const env = { CUDA_PATH: "/old" };
  expect(machine.find("library", "cublas", { env })).toBe("/old/lib64/libcublas.so.12");
  expect(machine.explain("library", "cublas", { env, major: 13 })).toMatchObject({
    found: { path: `/usr/local/cuda/lib64/${CUBLAS}` },
    passedOver: [{ path: "/old/lib64/libcublas.so.12", reason: "it is from CUDA 12, not 13" }],
  });
});

test("versioned folders are ordered by number", () => {
  const machine = new Machine(
    ...toolkit("/usr/local/cuda-13.9", "13.9"),
    ...toolkit("/usr/local/cuda-13.10", "13.10"),
  );
  expect(machine.toolchain()?.version).toBe("13.10");
});

test("an empty CUDA_PATH does not hide CUDA_HOME", () => {
  const machine = new Machine(`/good/lib64/${CUBLAS}`);
  const { found, passedOver } = machine.explain("library", "cublas", {
    env: { CUDA_PATH: "", CUDA_HOME: "/good" },
  });
  expect(found?.source).toBe("CUDA_HOME");
  expect(passedOver).toEqual([]);
});

test("one folder spelt several ways is one installation", () => {
  const machine = new Machine(...toolkit("/usr/local/cuda-13.0", "13.0")).link(
    "/usr/local/cuda",
    "cuda-13.0",
  );
  const env = {
    CUDA_PATH: "/usr/local/cuda/",
    CUDA_HOME: "/usr/local/../local/cuda-13.0",
    LD_LIBRARY_PATH: "/usr/local/cuda/lib64",
  };
  expect(machine.installations({ env })).toMatchObject([
    { root: "/usr/local/cuda", source: "CUDA_PATH", version: "13.0" },
  ]);
});

test("`..` after a link leads where the system says", () => {
  const machine = new Machine("/real/bin/nvcc", `/real/lib64/${CUBLAS}`).link("/links/bin", "/real/bin");
  expect(machine.find("library", "cublas", { roots: ["/links/bin/.."] })).toBe(`/real/lib64/${CUBLAS}`);
});

test("the working directory is never searched", ({ onTestFinished }) => {
  const machine = new Machine(
    `/here/${CUBLAS}`,
    `/here/lib/${CUBLAS}`,
    "/here/libcuda.so.1",
    "/here/bin/nvcc",
  );
  const before = process.cwd();
  process.chdir(`${machine.root}/here`);
  onTestFinished(() => process.chdir(before));
  const env = { LD_LIBRARY_PATH: ":.:lib", PATH: ":.:bin", PYTHONPATH: ":.", CUDA_PATH: "" };
  expect(machine.find("library", "cublas", { env })).toBeUndefined();
  expect(machine.find("library", "cuda", { env })).toBeUndefined();
});

test.each([
  ["cudnn", "CUDNN_PATH", "/product/lib/libcudnn.so.9"],
  ["nccl", "NCCL_HOME", "/product/build/lib/libnccl.so.2"],
])("%s is found through %s", (name, source, path) => {
  const { found } = new Machine(path).explain("library", name, { env: { [source]: "/product" } });
  expect(found).toEqual({ name, path, source });
});

test.each([
  [
    "a virtual environment first on PATH",
    { PATH: "/venv/bin:/usr/bin" },
    "/venv/lib/python3.12/site-packages",
  ],
  ["Debian's Python", { PATH: "/usr/bin" }, "/usr/local/lib/python3.12/dist-packages"],
  ["the user's packages", { PATH: "/usr/bin", HOME: "/user" }, "/user/.local/lib/python3.12/site-packages"],
  ["pyenv's global version", { PATH: "/pyenv/shims" }, "/pyenv/versions/3.11.7/lib/python3.11/site-packages"],
  [
    "a virtual environment that sees the system's",
    { VIRTUAL_ENV: "/open" },
    "/usr/local/lib/python3.12/dist-packages",
  ],
  ["PYTHONPATH", { PYTHONPATH: "/venv/lib/python3.12/site-packages" }, "/venv/lib/python3.12/site-packages"],
])("wheels are found in %s", (_, env, expected) => {
  const sites = [
    "/venv/lib/python3.12/site-packages",
    "/usr/local/lib/python3.12/dist-packages",
    "/user/.local/lib/python3.12/site-packages",
    "/user/.local/lib/python3.13/site-packages",
    "/pyenv/versions/3.11.7/lib/python3.11/site-packages",
    "/pyenv/versions/3.12.1/lib/python3.12/site-packages",
  ];
  const machine = new Machine(
    "/usr/bin/python3",
    "/pyenv/shims/python3",
    ...sites.map((site) => `${site}/nvidia/cu13/lib/${CUBLAS}`),
  )
    .link("/venv/bin/python3", "/usr/bin/python3")
    .write("/venv/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")
    .write("/pyenv/version", "3.11\n");
  machine.write(
    "/open/pyvenv.cfg",
    `\uFEFFhome = ${machine.root}/usr/bin\r\ninclude-system-site-packages = true\r\n`,
  );
  expect(machine.find("library", "cublas", { env })).toBe(`${expected}/nvidia/cu13/lib/${CUBLAS}`);
});

test.each([
  [{ HOME: "/user" }, "/user/.local/share/cuda-node"],
  [{ HOME: "/user", XDG_DATA_HOME: "/data" }, "/data/cuda-node"],
])("CUDA_NODE_HOME defaults to the user's data folder: %o", (env, home) => {
  const path = `${home}/cuda-13/nvidia/cu13/lib/${CUBLAS}`;
  expect(new Machine(path).find("library", "cublas", { env })).toBe(path);
});

test.runIf(existsSync("/sbin/ldconfig"))("folders in a cache that ldconfig wrote are searched", () => {
  const machine = new Machine().write("/etc/ld.so.conf", "/vendor/lib\n").write("/vendor/lib/empty.c");
  const library = `${machine.root}/vendor/lib/${CUBLAS}`;
  execFileSync("cc", [
    "-shared",
    `-Wl,-soname,${CUBLAS}`,
    "-o",
    library,
    `${machine.root}/vendor/lib/empty.c`,
  ]);
  expect(machine.find("library", "cublas")).toBeUndefined();
  execFileSync("/sbin/ldconfig", ["-r", machine.root]);
  const { found } = machine.explain("library", "cublas", { arch: process.arch });
  expect(found).toMatchObject({ path: `/vendor/lib/${CUBLAS}`, source: "loader" });
});
