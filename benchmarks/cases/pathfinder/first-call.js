// Prints the seconds that importing pathfinder and one call for NVRTC take in a new program.
const start = performance.now();
const pathfinder = await import("@cuda-node/pathfinder");
const found = process.argv[2] === "load" ? pathfinder.loadLibrary("nvrtc") : pathfinder.findLibrary("nvrtc");
const elapsed = performance.now() - start;
if (!found) throw new Error("NVRTC is not installed.");
console.log(String(elapsed / 1e3));
