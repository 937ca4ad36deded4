#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";
import { printError } from "./paint.ts";

const { version } = createRequire(import.meta.url)("cuda-node/package.json") as { version: string };

function majorOption(description: string): Option {
  return new Option("--major <number>", description).choices(["12", "13"]);
}

/** Core reads its major from the environment, which the doctor's child processes inherit. */
function pinMajor(major: string): void {
  process.env.CUDA_NODE_MAJOR = major;
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (!(seconds > 0 && seconds <= 3600))
    throw new InvalidArgumentError("It must be above 0 and at most 3600.");
  return seconds;
}

function parseCount(text: string): number {
  if (!/^\d{1,7}$/.test(text)) throw new InvalidArgumentError("It must be a whole number below ten million.");
  return Number(text);
}

// A blank variable counts as unset, as it does in core.
if (!process.env.CUDA_NODE_MAJOR?.trim()) delete process.env.CUDA_NODE_MAJOR;

const program = new Command("cuda-node")
  .description("Set up and inspect CUDA for Node.")
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError("Add --help to see the usage.");

// Each subcommand is imported when it runs, so that a fault or a slow start in one touches no other.
program
  .command("install")
  .description("put NVIDIA's compiler, headers and libraries in CUDA_NODE_HOME, through uv or pip")
  .argument("[libraries...]", "cublas, cufft, curand, cusolver, cusparse, cupti, nvtx, nccl, cufile, or all")
  .addOption(
    majorOption("the CUDA major (default: the newest that the driver and GPU run)").env("CUDA_NODE_MAJOR"),
  )
  .action(async (names, options) => (await import("./install/command.ts")).install(names, options));

program
  .command("locate")
  .description("print the path of a library, header folder, tool, static library or bitcode")
  .argument("<name>", "such as nvrtc, cupti, ptxas or cccl")
  .addOption(majorOption("the CUDA major").env("CUDA_NODE_MAJOR"))
  .addOption(
    new Option("--kind <kind>", "what to look for (default: the first kind that has the name)").choices([
      "library",
      "tool",
      "headers",
      "static",
      "bitcode",
    ]),
  )
  .option("--json", "print the name, path, source and major as JSON")
  .action(async (name, options) => (await import("./locate.ts")).locate(name, options));

program
  .command("flags")
  .description("print the flags that compile and link C or C++ against NVIDIA's libraries")
  .argument("<names...>", "libraries or header sets, such as cudart, cublas or cccl")
  .addOption(majorOption("the CUDA major").env("CUDA_NODE_MAJOR"))
  .option("--static", "link the runtime statically")
  .option("--includes", "print only the include folders")
  .option("--libs", "print only what the linker needs")
  .addOption(
    new Option("--for <tool>", "print a list as that tool reads it").choices(["cmake-js", "node-gyp"]),
  )
  .addOption(new Option("--json", "print all that buildFlags returns").conflicts(["for", "includes", "libs"]))
  .action(async (names, options) => (await import("./flags.ts")).flags(names, options));

program
  .command("doctor")
  .description("check the driver, GPUs, installations and libraries, then run a small kernel and a product")
  .addOption(majorOption("the CUDA major (default: the one that core would use)"))
  .on("option:major", pinMajor)
  .option("--json", "print the report as JSON")
  .option("--timeout <seconds>", "how long to wait for each check", parseSeconds, 60)
  .addOption(new Option("--check <name>").hideHelp())
  .action(async (options) => (await import("./doctor/command.ts")).doctor(version, options));

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

program
  .command("compile")
  .description("compile kernels to a typed module that runs with only the driver")
  .argument(
    "<files...>",
    "modules that export kernels; or CUDA C++, PTX or NVVM IR, of which several are linked",
  )
  .requiredOption("--arch <list>", "the architectures, such as sm_80,sm_90,compute_80", collect)
  .option(
    "-o, --output <file>",
    "a .ts, .mts, .bin, .cubin, .ptx, .fatbin or .ltoir file (default: the source's name, .ts or .generated.ts)",
  )
  .addOption(majorOption("the CUDA major (default: the one that core would use)"))
  .on("option:major", pinMajor)
  .option("-D, --define <name[=value]>", "define a macro", collect)
  .option("-U, --undefine <name>", "say that a macro is not defined", collect)
  .option("-I, --include <folder>", "search a folder for headers", collect)
  .option(
    "--instantiate <name>",
    'make code for a template of the first file, such as "fill<double>"',
    collect,
  )
  .option("--signatures <module>", "a module whose default export declares the first file's kernels")
  .option("--std <standard>", "such as c++20")
  .option("--fast-math", "trade precision for speed")
  .option("--relocatable", "make code to link later, or for kernels that launch kernels")
  .option("--line-info", "keep source lines for profilers and sanitizers")
  .option("--debug", "make code for a debugger")
  .option("--max-registers <count>", "limit each thread's registers")
  .option("--import-from <package>", "what the module imports (default: cuda-node)")
  .option("-w, --watch", "compile again when a source, header or import changes")
  .action(async (files, options) => (await import("./compile.ts")).compileFiles(files, options));

program
  .command("compile-exports <request>", { hidden: true })
  .action(async (request) => (await import("./compile-exports.ts")).answerRequest(request));

program
  .command("profile")
  .description("run a program, and print where its time on the GPU went")
  .argument("<script>", "a JavaScript or TypeScript file")
  .argument("[arguments...]", "the program's own arguments")
  .option("-o, --output <file>", "also save the timeline, for Perfetto or Chrome")
  .option("--every-line", "read the line behind every call, even in a fast loop")
  .option("--max-events <count>", "the most events that the timeline keeps (default: 200000)", parseCount)
  .passThroughOptions()
  .action(async (script, args, options) => {
    const preload = new URL("profile/preload.js", import.meta.url);
    await (await import("./profile/command.ts")).profileProgram(preload, script, args, options);
  });

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

program.parseAsync().catch((error: Error) => {
  printError(error);
  process.exitCode = 1;
});
