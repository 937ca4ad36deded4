import { addon, callInBackground } from "@cuda-node/native/internal";

const RTLD_NOW = 2;
const LOAD_WITH_ALTERED_SEARCH_PATH = 8;
const PATH_OFFSET = 24;

/**
 * Has the system load a library on another thread. Relocating a compiler takes long enough to stall
 * the event loop, and the bindings then find it in place. If it fails, so will they, and say why.
 */
export async function preload(path: string): Promise<void> {
  const windows = process.platform === "win32";
  const { open, symbol } = addon();
  const address = windows
    ? symbol(open("kernel32.dll", {}), "LoadLibraryExW")
    : symbol(open("libdl.so.2", {}), "dlopen");
  const block = Buffer.concat([
    Buffer.alloc(PATH_OFFSET),
    Buffer.from(`${path}\0`, windows ? "utf16le" : "utf8"),
  ]);
  block.writeUInt32LE(PATH_OFFSET, 0);
  if (windows) block.writeUInt32LE(LOAD_WITH_ALTERED_SEARCH_PATH, 16);
  else block.writeUInt32LE(RTLD_NOW, 8);
  const shape = windows ? "i(i,i,i)" : "i(i,i)";
  await callInBackground({
    address,
    shape,
    block,
    relocations: Uint32Array.of(0),
    setContext: 0n,
    context: 0n,
    drain: true,
  }).done;
}
