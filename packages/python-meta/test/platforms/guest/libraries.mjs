// Usage: libraries.mjs <name>:<major>:<symbol>... Loads each, and prints its path or the error.
import { addon } from "@cuda-node/native/internal";
import { loadLibrary } from "@cuda-node/pathfinder";

function tryLoading(request) {
  const [name, major, symbol] = request.split(":");
  try {
    const { path, handle } = loadLibrary(name, { major: Number(major) });
    return { path, loadedFrom: addon().pathOf(handle), hasSymbol: addon().symbol(handle, symbol) !== 0n };
  } catch (error) {
    return error.message;
  }
}

console.log(JSON.stringify(process.argv.slice(2).map(tryLoading)));
