// Builds the addon for this machine, into the folder where the loader looks for it.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";

const cmakeJs = createRequire(import.meta.url).resolve("cmake-js/bin/cmake-js");
const out = `build/${process.platform}-${process.arch}`;
const options = ["--out", out, "--parallel", String(availableParallelism()), "--log-level", "error"];
execFileSync(process.execPath, [cmakeJs, "build", ...options], { stdio: "inherit" });
