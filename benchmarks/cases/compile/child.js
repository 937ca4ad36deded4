// node child.js <time | stall> <source>
// Prints the seconds of one compile, or the event loop's longest stall during eight.
import { Device } from "cuda-node";
import { longestStall } from "../../harness/stall.js";

const [figure, source] = process.argv.slice(2);
const gpu = Device.get();

async function timeOne() {
  const start = performance.now();
  await gpu.compile(source);
  return (performance.now() - start) / 1e3;
}

function compileEight() {
  return Promise.all(Array.from({ length: 8 }, (_, i) => gpu.compile(`${source}// ${i}`)));
}

console.log(String(await (figure === "time" ? timeOne() : longestStall(compileEight))));
