// Which cases docs/performance.md shows, and under what names.
import type { Contender } from "../harness/case.ts";

/** A label, a case, and whether to show repetitions per second in place of the time of one. */
export type Row = readonly [label: string, name: string, unit?: "per second"];

export interface Table {
  readonly heading: string;
  /** By title. A cell shows the first of its column's contenders that has the case. */
  readonly columns: Record<string, readonly Contender[]>;
  readonly rows: readonly Row[];
}

export const LARGEST = 256 << 20;
const SIZES = {
  "4 B": 4,
  "4 KiB": 4 << 10,
  "64 KiB": 64 << 10,
  "256 KiB": 256 << 10,
  "1 MiB": 1 << 20,
  "4 MiB": 4 << 20,
  "16 MiB": 16 << 20,
  "256 MiB": LARGEST,
};

function columns(...contenders: Contender[]): Table["columns"] {
  return Object.fromEntries(contenders.map((contender) => [contender, [contender]]));
}

function bySize(label: string, name: string): Row[] {
  return Object.entries(SIZES).map(([size, bytes]) => [`${label}, ${size}`, `copies/${name}/${bytes}`]);
}

/** By the name in the page's marker. */
export const TABLES: Record<string, Table> = {
  launches: {
    heading: "Case",
    columns: columns("C++", "core", "cuda.core", "CuPy"),
    rows: [
      ["Launch, 4 arguments", "saxpy/launch"],
      ["Launch and `await` (the others block)", "saxpy/launch_and_await"],
      ["Launch and block", "saxpy/launch_and_block"],
      ["Launch, no arguments", "launch/pointers/0"],
      ["Launch, 16 integers", "launch/ints/16"],
      ["Launch, 16 buffers", "launch/pointers/16"],
      ["Launch, 512 buffers", "launch/pointers/512"],
      ["Launch, 512 doubles", "launch/doubles/512"],
      ["Launch, a struct of 2 KiB", "launch/struct_of_2048_bytes"],
      ["Replay a graph of 100 kernels", "graphs/replay/100"],
      ["Allocate and free 1 KiB, not cleared", "memory/alloc_free_pooled"],
      ["Create and destroy a stream", "calls/stream_create_destroy"],
      ["Record an event", "calls/event_record"],
    ],
  },
  copies: {
    heading: "Case",
    columns: columns("C++", "core", "CuPy"),
    rows: [
      ...bySize("`write`", "write"),
      ...bySize("`read({ into })`", "read_into"),
      ...bySize("`read()`", "read"),
      ["From pinned memory, 256 MiB", `copies/pinned_up/${LARGEST}`],
      ["To pinned memory, 256 MiB", `copies/pinned_down/${LARGEST}`],
    ],
  },
  "vector-search": {
    heading: "Case",
    columns: columns("core", "CuPy"),
    rows: [
      ["One search", "vector-search/in_process/1"],
      ["32 searches in flight", "vector-search/in_process/32", "per second"],
      ["One search over HTTP", "vector-search/over_http/1"],
      ["32 connections over HTTP", "vector-search/over_http/32", "per second"],
    ],
  },
  stalls: {
    heading: "During",
    columns: { "Longest stall": ["core"] },
    rows: [
      ["A kernel of 2 s", "waits/stall_during_2_s_kernel"],
      ["`upload` of 4 GiB", "waits/stall_during_4_gib_upload"],
      ["`read({ into })` of 4 GiB", "waits/stall_during_4_gib_read"],
      ["Eight compiles at once", "compile/stall_during_eight"],
    ],
  },
  bindings: {
    heading: "Case",
    columns: columns("C++", "bindings", "cuda.bindings"),
    rows: [
      ["`ctxGetDevice`", "calls/ctx_get_device"],
      ["`deviceGetAttribute`", "calls/device_get_attribute"],
      ["`eventRecord`", "calls/event_record"],
      ["`eventQuery`", "calls/event_query"],
      ["`pointerGetAttribute`", "calls/pointer_attribute"],
      ["`pointerGetAttributes`", "calls/pointer_attributes"],
      ["`launchKernel`, a list of 4 arguments", "saxpy/launch"],
      ["`tensorMapEncodeTiled`", "tensor-map/encode_tiled"],
      ["`tensorMapEncodeIm2col`", "tensor-map/encode_im2col"],
      ["`tensorMapEncodeIm2colWide`", "tensor-map/encode_im2col_wide"],
      ["`moduleGetFunction`", "modules/get_function"],
      ["`createProgram`, 100 headers", "modules/create_program/100"],
      ["`compileProgram`, an empty kernel", "modules/compile_program"],
      ["An enum's member", "enums/member"],
      ["An enum's member from a number (ours are numbers)", "enums/from_number"],
    ],
  },
  starting: {
    heading: "In a new process",
    columns: { "cuda-node": ["core", "bindings"], Python: ["cuda.core", "cuda.bindings"] },
    rows: [
      ["Import everything (in Python, cuda.core)", "imports/everything"],
      ["Import the driver's bindings", "imports/driver"],
      ["Import pathfinder and find NVRTC (Python also loads it)", "pathfinder/find"],
      ["Import pathfinder and load NVRTC", "pathfinder/load"],
      ["Compile saxpy", "compile/saxpy_cold"],
      ["Compile saxpy, cached", "compile/saxpy_cached"],
      ["Compile a CUB kernel", "compile/cub_cold"],
      ["Compile a CUB kernel, cached", "compile/cub_cached"],
    ],
  },
  emulator: {
    heading: "saxpy",
    columns: { Time: ["core"] },
    rows: [
      ["A million elements in a plain JavaScript loop", "emulator/plain loop"],
      ["A million on the emulator", "emulator/saxpy"],
      ["Ten million on the emulator", "emulator/saxpy, ten times the size"],
    ],
  },
};
