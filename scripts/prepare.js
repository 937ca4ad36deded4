// npm runs this when it installs the repository from a git URL. pnpm runs it too, at the end of the
// install that set-up.js itself begins with, and there it must do nothing.
if (!process.env.npm_execpath?.includes("pnpm")) {
  process.argv.push("scripts/release/stage-bundle.ts");
  await import("./set-up.js");
}
