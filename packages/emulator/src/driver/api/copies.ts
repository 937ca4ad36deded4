import type * as Driver from "@cuda-node/bindings-13/driver";
import { Graph } from "../graph/graph.ts";
import { bytesOf } from "../kernel.ts";
import { type Copy, checkedCopy, checkedFill, linear, type Rows } from "../memory/transfer.ts";
import { checkInteger } from "../options.ts";
import { hex, invalid, leftOut, refuse } from "../refusal.ts";
import type { System } from "../system.ts";
import { type Api, address, checkFlags, nameOf, type Size, size, Wait } from "./shapes.ts";

type StreamHandle = Driver.CUstream | null;
type Place = ArrayBufferView | bigint | null | undefined;
type Described = Driver.CUDA_MEMCPY3D | Driver.CUDA_MEMCPY3D_PEER;

function placeOf(place: Place): bigint | Uint8Array {
  return ArrayBuffer.isView(place) ? bytesOf(place) : address(place);
}

function rowsOf(system: System, copy: Described, side: "src" | "dst"): Rows {
  const type = nameOf(system.bindings.CUmemorytype, copy[`${side}MemoryType`]);
  if (type === undefined) invalid(`${side}MemoryType is not a type of memory.`);
  const [x, y, z] = [copy[`${side}XInBytes`], copy[`${side}Y`], copy[`${side}Z`]].map((each) => size(each));
  const [right, bottom] = [x + size(copy.WidthInBytes), y + size(copy.Height)];
  if (type === "ARRAY") {
    const { address, pitch, height, depth } = system.arrays.get(copy[`${side}Array`]).texels;
    if (right > pitch || bottom > height || z + size(copy.Depth) > depth)
      invalid(`the copy passes the end of ${side}Array.`);
    return { start: BigInt(address + (z * height + y) * pitch + x), pitch, layerPitch: pitch * height };
  }
  const pitch = size(copy[`${side}Pitch`]) || right;
  const height = size(copy[`${side}Height`]) || bottom;
  if (bottom > 1 && pitch < right) invalid(`${side}Pitch is ${pitch}, and a row ends at ${right}.`);
  if (z + size(copy.Depth) > 1 && height < bottom)
    invalid(`${side}Height is ${height}, and a layer ends at ${bottom}.`);
  const base = placeOf(type === "HOST" ? copy[`${side}Host`] : copy[`${side}Device`]);
  const offset = (z * height + y) * pitch + x;
  const start = typeof base === "bigint" ? base + BigInt(offset) : base.subarray(offset);
  return { start, pitch, layerPitch: pitch * height };
}

/** A copy that a struct describes, in three dimensions. */
export function describedCopy(system: System, copy: Described): Copy {
  const extent = [size(copy.WidthInBytes), size(copy.Height), size(copy.Depth)] as const;
  return checkedCopy(system.memory, rowsOf(system, copy, "dst"), rowsOf(system, copy, "src"), extent);
}

/** A copy that may run after the call has returned. */
export function lasting(copy: Copy): Copy {
  if (typeof copy.from.start === "bigint" && typeof copy.to.start === "bigint") return copy;
  throw new TypeError("The copy needs an address, because it uses this memory after the call, got an array.");
}

export function copyFunctions(system: System) {
  const { memory } = system;
  const flat = (to: Place, from: Place, bytes: Size): Copy =>
    checkedCopy(memory, linear(placeOf(to)), linear(placeOf(from)), [size(bytes), 1, 1]);
  const planar = (copy: Driver.CUDA_MEMCPY2D): Copy => describedCopy(system, { ...copy, Depth: 1 });

  function later(copy: Copy, handle: StreamHandle): void {
    const stream = system.target(handle);
    if (!copy.extent.includes(0)) system.submit(stream, { kind: "MEMCPY", copy: lasting(copy) });
  }

  /** The null stream's order, which non-blocking streams are no part of. */
  function now(copy: Copy): Wait {
    const stream = system.target(null);
    system.forbidDuringCapture();
    const { start } = copy.from;
    // The caller of the form in `promises` may change its array meanwhile.
    const from = typeof start === "bigint" ? copy.from : { ...copy.from, start: start.slice() };
    system.submit(stream, { kind: "MEMCPY", copy: { ...copy, from } });
    return new Wait(stream.tail, () => void stream.context.check());
  }

  function onHost<Given extends Place>(place: Given): Given {
    if (typeof place !== "bigint" || memory.space.find(place)?.kind !== "device") return place;
    invalid(`${hex(place)} is device memory, where host memory is needed.`);
  }

  function betweenPeers(
    to: bigint,
    toContext: bigint | null,
    from: bigint,
    fromContext: bigint | null,
    bytes: Size,
  ): Copy {
    for (const context of [toContext, fromContext]) system.contexts.get(context).check();
    return flat(address(to), address(from), bytes);
  }

  function checkOrder({ srcAccessOrder }: Driver.CUmemcpyAttributes): void {
    const order = nameOf(system.bindings.CUmemcpySrcAccessOrder, srcAccessOrder);
    if (order === "DURING_API_CALL") leftOut("a source that is read during the call");
    if (order !== "STREAM" && order !== "ANY") invalid("a copy needs a srcAccessOrder.");
  }

  /** The copies of a batch race with each other. */
  function batch(copies: readonly Copy[], handle: StreamHandle): void {
    if (!handle || handle === system.bindings.CU_STREAM_LEGACY)
      invalid("a batch cannot go on the null stream.");
    const stream = system.target(handle);
    if (stream.capture) refuse("STREAM_CAPTURE_UNSUPPORTED", "a batch of copies cannot be captured.");
    const graph = new Graph();
    for (const copy of copies) graph.add({ kind: "MEMCPY", copy }, []);
    system.submit(stream, { kind: "GRAPH", graph });
  }

  function operandOf({ type, op }: Driver.CUmemcpy3DOperand = {}, width: number, height: number): Rows {
    if (type !== system.bindings.CUmemcpy3DOperandType.POINTER) leftOut("arrays in a batch of copies");
    const pitch = size(op?.ptr?.rowLength) || width;
    return {
      start: address(op?.ptr?.ptr),
      pitch,
      layerPitch: pitch * (size(op?.ptr?.layerHeight) || height),
    };
  }

  function batched({ src, dst, extent, srcAccessOrder }: Driver.CUDA_MEMCPY3D_BATCH_OP): Copy {
    checkOrder({ srcAccessOrder });
    const [width, height, depth] = [size(extent?.width), size(extent?.height), size(extent?.depth)];
    return checkedCopy(memory, operandOf(dst, width, height), operandOf(src, width, height), [
      width,
      height,
      depth,
    ]);
  }

  /** Even the forms that take no stream return at once. */
  const fillRows =
    (elementSize: number) =>
    (
      to: bigint,
      pitch: Size,
      value: number,
      width: Size,
      height: Size,
      handle: StreamHandle = null,
    ): void => {
      const stream = system.target(handle);
      const shape = [size(width), size(height), size(pitch)] as const;
      checkInteger("A fill's value", value, 0, 256 ** elementSize - 1);
      const fill = checkedFill(memory, address(to), elementSize, value, shape);
      if (!fill.extent.includes(0)) system.submit(stream, { kind: "MEMSET", fill });
    };
  const fill =
    (elementSize: number) =>
    (to: bigint, value: number, count: Size, stream: StreamHandle = null): void =>
      fillRows(elementSize)(to, 0, value, count, 1, stream);

  const flatLater = (to: bigint, from: bigint, bytes: Size, stream: StreamHandle = null): void =>
    later(flat(address(to), address(from), bytes), stream);

  return {
    memcpy: (to, from, bytes) => now(flat(address(to), address(from), bytes)),
    memcpyHtoD: (to, from, bytes) => now(flat(address(to), onHost(from), bytes)),
    memcpyDtoH: (to, from, bytes) => now(flat(onHost(to), address(from), bytes)),
    memcpyDtoD: flatLater,
    memcpyPeer: (...values) => now(betweenPeers(...values)),
    memcpy2D: (copy) => now(planar(copy)),
    memcpy2DUnaligned: (copy) => now(planar(copy)),
    memcpy3D: (copy) => now(describedCopy(system, copy)),
    memcpy3DPeer: (copy) => now(describedCopy(system, copy)),
    memcpyAsync: flatLater,
    memcpyDtoDAsync: flatLater,
    memcpyHtoDAsync: (to, from, bytes, stream) => flatLater(to, onHost(address(from)), bytes, stream),
    memcpyDtoHAsync: (to, from, bytes, stream) => flatLater(onHost(address(to)), from, bytes, stream),
    memcpyPeerAsync: (to, toContext, from, fromContext, bytes, stream) =>
      later(betweenPeers(to, toContext, from, fromContext, bytes), stream),
    memcpy2DAsync: (copy, stream) => later(planar(copy), stream),
    memcpy3DAsync: (copy, stream) => later(describedCopy(system, copy), stream),
    memcpy3DPeerAsync: (copy, stream) => later(describedCopy(system, copy), stream),
    memcpyWithAttributesAsync(to, from, bytes, attributes, stream) {
      checkOrder(attributes);
      flatLater(to, from, bytes, stream);
    },
    memcpyBatchAsync(tos, froms, sizes, attributes, firsts, stream) {
      if (froms.length !== tos.length || sizes.length !== tos.length || firsts.length !== attributes.length) {
        throw new RangeError("memcpyBatchAsync: arrays that share a count need the same length.");
      }
      if (tos.length === 0 || firsts.length === 0 || size(firsts[0]) !== 0) {
        invalid("a batch needs at least one copy, and attributes from the first on.");
      }
      attributes.forEach(checkOrder);
      batch(
        tos.map((to, index) => flat(address(to), address(froms[index]), sizes[index])),
        stream,
      );
    },
    memcpy3DBatchAsync(operations, flags, stream) {
      checkFlags(flags, 0);
      batch(operations.map(batched), stream);
    },
    memsetD8: fill(1),
    memsetD16: fill(2),
    memsetD32: fill(4),
    memsetD8Async: fill(1),
    memsetD16Async: fill(2),
    memsetD32Async: fill(4),
    memsetD2D8: fillRows(1),
    memsetD2D16: fillRows(2),
    memsetD2D32: fillRows(4),
    memsetD2D8Async: fillRows(1),
    memsetD2D16Async: fillRows(2),
    memsetD2D32Async: fillRows(4),
  } satisfies Api;
}
