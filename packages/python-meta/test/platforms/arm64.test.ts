import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, fetched, fetchedWheels, program } from "@cuda-node/testing";
import { beforeAll, expect, test } from "vitest";
import { installProject, projectFolder } from "./project.ts";

// Debian 13 is the first with Node 20.
const SOURCE =
  "deb [arch=arm64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian trixie main";

/** Unpacks Debian's arm64 Node and its libraries. apt keeps its state in `folder`, and installs nothing. */
function unpackNode(folder: string): void {
  for (const name of ["lists/partial", "archives/partial", "none"])
    mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, "sources.list"), `${SOURCE}\n`);
  writeFileSync(join(folder, "status"), "");
  const settings = Object.entries({
    "Dir::Etc::SourceList": join(folder, "sources.list"),
    "Dir::Etc::SourceParts": join(folder, "none"),
    "Dir::State::Lists": join(folder, "lists"),
    "Dir::State::Status": join(folder, "status"),
    "Dir::Cache": folder,
    "APT::Architecture": "arm64",
    "APT::Architectures": "arm64",
  }).flatMap(([name, value]) => ["-o", `${name}=${value}`]);
  execFileSync("apt-get", [...settings, "-qq", "update"]);
  execFileSync("apt-get", [
    ...settings,
    "-qq",
    "install",
    "--download-only",
    "--no-install-recommends",
    "nodejs",
  ]);
  for (const file of readdirSync(join(folder, "archives")).filter((name) => name.endsWith(".deb"))) {
    execFileSync("dpkg-deb", ["--extract", join(folder, "archives", file), join(folder, "root")]);
  }
  symlinkSync("usr/lib", join(folder, "root/lib"));
}

describeWith(["qemu-aarch64", "apt-get", "micromamba", "pip"].map(program), "arm64 Node under qemu", () => {
  const project = projectFolder();
  let root: string;
  let wheels: string;

  beforeAll(() => {
    installProject(project, "linux-arm64");
    root = join(fetched("arm64-node", [SOURCE], unpackNode), "root");
    wheels = fetchedWheels("arm64-wheels", ["nvidia-cuda-nvrtc==13.5.*"], ["manylinux2014_aarch64"]);
  }, 900_000);

  test("passes over the x64 NVRTC, and compiles with the arm64 one through the bindings", {
    timeout: 400_000,
  }, () => {
    // The default CPU emulates pointer authentication, which makes everything several times slower.
    const args = ["-cpu", "neoverse-n1", "-L", root, join(root, "usr/bin/node"), "bindings.mjs", "13"];
    const env = {
      PATH: process.env.PATH,
      CUDA_PATH: `${process.env.CUDA_NODE_HOME}/cuda-13`,
      CUDA_HOME: wheels,
    };
    expect(JSON.parse(execFileSync("qemu-aarch64", args, { cwd: project, env, encoding: "utf8" }))).toEqual({
      target: "linux-arm64",
      before: {
        name: "nvrtc",
        path: join(wheels, "nvidia/cu13/lib/libnvrtc.so.13"),
        source: "CUDA_HOME",
        major: 13,
      },
      version: { major: 13, minor: 5 },
      entries: ["here", "thread"],
      worker: { source: "loaded", entry: "worker" },
    });
  });
});
