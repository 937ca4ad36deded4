// Calls OpenGL through the addon, in the context that the hardware tests' library makes current.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { addon } from "@cuda-node/native/internal";
import { scratchFolder } from "@cuda-node/testing";

const SOURCE = new URL("../../../../tools/hardware-tests/src/headless-gl.cc", import.meta.url);

export const GL = {
  ARRAY_BUFFER: 0x8892,
  DYNAMIC_DRAW: 0x88e8,
  TEXTURE_2D: 0x0de1,
  TEXTURE_2D_ARRAY: 0x8c1a,
  RENDERBUFFER: 0x8d41,
  R32F: 0x822e,
  RGBA8: 0x8058,
  RGBA16F: 0x881a,
  RED: 0x1903,
  RGBA: 0x1908,
  FLOAT: 0x1406,
  UNSIGNED_BYTE: 0x1401,
};

/** Makes a context current. Returns what the machine lacks for one, if anything. */
export function startGL() {
  const path = join(scratchFolder(), "headless-gl.so");
  execFileSync("c++", ["-shared", "-fPIC", fileURLToPath(SOURCE), "-o", path]);
  const failure = new BigUint64Array(1);
  addon().readMemory(addon().symbol(addon().open(path, {}), "scene"), failure);
  return failure[0] === 0n ? undefined : addon().readString(failure[0]);
}

function call(address, shape, values) {
  const slots = values.map((value) => (ArrayBuffer.isView(value) ? addon().addressOf(value) : BigInt(value)));
  addon().bindToBlock(address, shape, BigUint64Array.from(slots))();
}

/** Calls a function whose arguments are integers and typed arrays. */
export function gl(name, ...values) {
  const address = new BigUint64Array(1);
  const find = addon().symbol(addon().findLoaded("libEGL.so.1"), "eglGetProcAddress");
  call(find, "s8(i)", [Buffer.from(`gl${name}\0`), address]);
  call(address[0], `i(${values.map(() => "i")})`, values);
}

/** A new buffer, texture or renderbuffer, bound to `target`. */
export function bindNew(kind, target) {
  const names = new Uint32Array(1);
  gl(`Gen${kind}s`, 1, names);
  gl(`Bind${kind}`, target, names[0]);
  return names[0];
}
