import { readFileSync } from "node:fs";
import { type Argument, type Case, input, output, type Source, value } from "./case.ts";
import { Random } from "./random.ts";

type Shape = number | readonly number[];
type Entry = readonly [
  grid: Shape,
  block: Shape,
  make: (random: Random) => Argument[],
  more?: Pick<Case, "shared" | "tolerance" | "isolated">,
];

function casesIn(file: string, entries: Record<string, Entry>): Case[] {
  const text = readFileSync(new URL(`kernels/${file}`, import.meta.url), "utf8");
  const source: Source = { name: file, language: "cuda", text };
  const dimensions = (shape: Shape) => {
    const [x, y = 1, z = 1] = [shape].flat();
    return [x, y, z] as const;
  };
  return Object.entries(entries).map(([name, [grid, block, make, more]]) => ({
    ...{ name, source, kernel: name, grid: dimensions(grid), block: dimensions(block), ...more },
    arguments: () => make(new Random(name)),
  }));
}

const int = (n: number) => value(Int32Array.of(n));
const long = (n: bigint) => value(BigUint64Array.of(n));
const bytesOut = (n: number) => output(new Uint8Array(n));
const halvesOut = (n: number) => output(new Uint16Array(n));
const intsOut = (n: number) => output(new Int32Array(n));
const longsOut = (n: number) => output(new BigUint64Array(n));
const floatsOut = (n: number) => output(new Float32Array(n));
const doublesOut = (n: number) => output(new Float64Array(n));
const within = (absolute: number, shared?: number) => ({ tolerance: { absolute }, shared });

function record(random: Random): Argument {
  const bytes = random.bytes(32);
  new Float64Array(bytes.buffer)[1] = 10;
  return value(bytes);
}

const ending: Entry = [1, 1, () => [intsOut(4)], { isolated: true }];

// biome-ignore format: one kernel a line
export const KERNEL_CASES: readonly Case[] = [
  ...casesIn("reductions.cu", {
    tree_sum: [8, 128, (r) => [intsOut(8), input(r.small(1000)), int(1000)], { shared: 512 }],
    volatile_sum: [3, 64, (r) => [intsOut(3), input(r.small(192))]],
    dot: [4, 96, (r) => [floatsOut(1), input(r.floats(2000)), input(r.floats(2000)), int(2000)], within(2e-5)],
    double_sum: [1, 128, (r) => [doublesOut(4), input(r.doubles(128))]],
    arg_max: [4, 256, (r) => [longsOut(1), input(r.words(1000)), int(1000)]],
    last_block_sums: [9, 32, (r) => [intsOut(10), input(r.small(288))]],
    doubling_scan: [1, 256, (r) => [intsOut(256), input(r.small(256))]],
    sweep_scan: [1, 128, (r) => [floatsOut(256), input(r.floats(256)), int(256)], { shared: 1024 }],
    warp_scan: [1, 96, (r) => [longsOut(96), input(r.words(96))]],
    compact: [1, 256, (r) => [intsOut(256), input(r.small(256))]],
    histogram: [3, 100, (r) => [intsOut(256), input(r.bytes(5000)), int(5000)]],
    bitonic_sort: [2, 256, (r) => [output(r.floats(512))]],
    softmax: [2, 32, (r) => [floatsOut(100), input(r.floats(100)), int(50)], { tolerance: { ulps: 4 } }],
    layer_norm_gelu: [3, 32, (r) => [floatsOut(96), input(r.floats(96))], within(1e-6)],
  }),
  ...casesIn("numeric.cu", {
    saxpy: [4, 256, (r) => [value(r.floats(1)), input(r.floats(1000)), output(r.floats(1000)), int(1000)]],
    tiled_product: [[3, 3], [16, 16], (r) => [floatsOut(1600), input(r.floats(1600)), input(r.floats(1600)), int(40)]],
    double_product: [[3, 3], [8, 8], (r) => [doublesOut(576), input(r.doubles(576)), input(r.doubles(576)), long(24n)]],
    quantised_product: [1, 64, (r) => [intsOut(64), input(r.words(640)), input(r.words(10)), int(10)]],
    transpose: [[4, 3], [16, 16], (r) => [intsOut(2000), input(r.words(2000)), int(50), int(40)]],
    sparse_product: [1, 64, (r) => [doublesOut(64), input(r.doubles(2080)), input(r.words(1040)), input(r.doubles(64))]],
    heat_3d: [[3, 3, 3], [4, 4, 4], (r) => [floatsOut(1000), input(r.floats(1000)), int(10)]],
    life: [[2, 4], [16, 8], (r) => [bytesOut(1024), input(r.bytes(1024)), int(32)]],
    n_body: [2, 32, (r) => [floatsOut(192), input(r.floats(256)), int(64)], within(2e-5, 512)],
    mandelbrot: [[4, 4], [8, 8], () => [halvesOut(1024), int(32)]],
    option_prices: [1, 64, (r) => [floatsOut(64), input(r.floats(64))], within(5e-5)],
    fft: [1, 32, (r) => [output(r.doubles(128))]],
    blur: [[2, 2], [12, 12], (r) => [bytesOut(2304), input(r.bytes(2304)), int(24)]],
    sobel: [[2, 2], [16, 16], (r) => [bytesOut(900), input(r.bytes(900)), int(30)]],
    median: [[2, 2], [12, 12], (r) => [bytesOut(576), input(r.bytes(576)), int(24)]],
  }),
  ...casesIn("integers.cu", {
    fnv: [1, 64, (r) => [longsOut(64), input(r.bytes(1984)), int(31)]],
    crc32: [1, 64, (r) => [intsOut(64), input(r.bytes(1984)), int(31)]],
    sha1_block: [2, 20, (r) => [intsOut(40), input(r.words(640))]],
    philox: [2, 64, () => [intsOut(512), long(0x123456789abcdefn)]],
    monte_carlo: [2, 64, () => [longsOut(1), long(0xfedcba9876543211n)]],
    gaussians: [1, 96, () => [floatsOut(96), long(7n)], within(1e-6)],
    modular_power: [1, 32, (r) => [longsOut(32), input(r.words(64))]],
    gcd: [1, 64, (r) => [longsOut(64), input(r.words(128))]],
    hash_set: [4, 128, (r) => [intsOut(1), input(new Uint32Array(512)), input(r.words(512))]],
  }),
  ...casesIn("language.cu", {
    recursion: [1, 32, () => [intsOut(32)]],
    indirect_calls: [1, 48, () => [intsOut(48)]],
    structs: [1, 60, (r) => [doublesOut(60), value(Uint8Array.of(200)), record(r), record(r)]],
    variables: [1, 24, () => [intsOut(24)]],
    generic_pointers: [1, 32, (r) => [intsOut(32), input(r.small(32))]],
    spaces: [1, 4, () => [intsOut(4), int(1)]],
    interpreter: [1, 64, (r) => [intsOut(64), input(r.bytes(60)), int(60)]],
    heap: [2, 10, () => [intsOut(20)]],
    pairs_and_vectors: [1, 64, (r) => [intsOut(128), output(Float32Array.from(r.small(132))), input(r.words(64))]],
    inline_ptx: [1, 16, (r) => [intsOut(16), input(r.small(16))]],
  }),
  ...casesIn("cooperation.cu", {
    shuffles: [1, 64, (r) => [intsOut(1280), input(r.words(64))]],
    divergent_warp: [1, 96, (r) => [intsOut(96), input(r.words(96))]],
    active_lanes: [1, 50, (r) => [intsOut(100), input(r.words(50))]],
    matches: [1, 64, (r) => [intsOut(768), input(r.words(64))]],
    special_registers: [[2, 3, 2], [5, 3, 3], () => [intsOut(4320)], { shared: 48 }],
    barrier_votes: [1, 128, (r) => [intsOut(128), input(r.words(128))]],
    producer_consumer: [1, 96, (r) => [intsOut(128), input(r.small(128))]],
    spin_lock: [3, 40, () => [intsOut(2)]],
    grid_barrier: [4, 64, () => [intsOut(32)]],
    atomics: [2, 100, (r) => [output(new Uint32Array(7).fill(0xffffffff, 1, 2)), longsOut(2), doublesOut(1), input(r.words(400))]],
  }),
  ...casesIn("halves.cu", {
    half_axpy: [1, 128, (r) => [halvesOut(256), input(r.floats(256))]],
    half_maths: [1, 32, (r) => [halvesOut(288), input(r.floats(32))], { tolerance: { ulps: 1 } }],
    half_histogram: [2, 100, (r) => [halvesOut(8), input(r.words(200))]],
    bfloat_dot: [1, 64, (r) => [floatsOut(64), input(r.floats(1024))]],
  }),
  ...casesIn("libraries.cu", {
    cub_reduce: [3, 128, (r) => [intsOut(3), input(r.small(384))]],
    cub_reduce_floats: [3, 128, (r) => [floatsOut(3), input(r.floats(384))], within(4e-6)],
    cub_scan: [1, 128, (r) => [output(r.words(256))]],
    cub_sort: [1, 64, (r) => [output(r.floats(128))]],
    wide_tiles: [2, 128, (r) => [intsOut(256), input(r.small(256))]],
    atomic_refs: [5, 32, () => [intsOut(2)]],
    groups: [2, 64, (r) => [intsOut(128), input(r.words(128))]],
  }),
  ...casesIn("memory.cu", {
    hinted: [2, 32, (r) => [intsOut(512), input(r.words(256))]],
    wide_atomics: [1, 32, (r) => [output(r.words(128)), longsOut(128)]],
    flushing_atomics: [1, 1, () => [floatsOut(12)]],
    look_back: [40, 32, (r) => [intsOut(1280), input(r.words(1280)), input(new BigUint64Array(41))]],
  }),
  ...casesIn("tiles.cu", {
    staged_product: [[2, 2], [16, 16], (r) => [intsOut(1024), input(r.small(1024)), input(r.small(1024))]],
    partial_copies: [1, 32, (r) => [intsOut(384), input(r.words(128))]],
    arrival_barriers: [2, 64, (r) => [intsOut(128), input(r.small(512))]],
    warp_product: [2, 64, (r) => [floatsOut(1024), input(r.floats(2048))]],
    matrix_moves: [1, 64, (r) => [intsOut(1024), input(r.words(256))]],
  }),
  ...casesIn("pipelines.cu", {
    library_pipeline: [2, 64, (r) => [intsOut(128), input(r.small(512))]],
    library_fragments: [1, 32, (r) => [floatsOut(512), input(r.floats(512))]],
  }),
  ...casesIn("endings.cu", {
    print: ending,
    out_of_bounds: ending,
    null_pointer: ending,
    misaligned: ending,
    failed_assert: ending,
    trapped: ending,
    shared_overrun: ending,
    local_atomic: ending,
    shallow_recursion: ending,
    deep_recursion: ending,
    large_heap_block: ending,
  }),
];
