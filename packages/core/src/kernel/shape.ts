import type { CUlaunchAttribute, CUlaunchConfig } from "@cuda-node/bindings-13/driver";
import type { StreamHandle } from "../backend/port.ts";
import { CudaError } from "../checks/errors.ts";
import { misuse } from "../checks/misuse.ts";
import { checkOptions, unknownOption } from "../checks/options.ts";
import { regionOf } from "../elements/region.ts";
import { hasClusters, requiredClusterOf } from "./attributes.ts";
import { checkSide, chooseBlock, type LaunchOptions, SIDES, Size } from "./config.ts";
import type { KernelFunction } from "./function.ts";
import { allowCluster, checkCooperative, launchAttributes, readCluster } from "./launch-attributes.ts";
import { refusal, tooLong, tooManyThreads } from "./refusals.ts";

/** The options that take the slower path through `cuLaunchKernelEx`, or name other buffers. */
const RARE = [
  "cluster",
  "clusterScheduling",
  "cooperative",
  "programmaticSerialization",
  "priority",
  "reads",
  "writes",
];
const OPTIONS = ["threads", "grid", "block", "stream", "sharedMemory", ...RARE];

/** The sizes as the user gave them. Launches in a loop repeat them, and are then not checked again. */
interface Sizes {
  threads: unknown;
  blocks: unknown;
  blockSize: unknown;
  sharedMemory: unknown;
  isReusable: boolean;
}

/** A launch's configuration, checked against one kernel. Reading the usual ones again allocates nothing. */
export class Shape {
  readonly kernel: KernelFunction;
  readonly grid = new Size();
  readonly block = new Size();
  sharedMemory = 0;
  /** Changes whenever the sizes may have. */
  revision = 0;
  isEmpty = false;
  readonly #last: Sizes = { threads: 0, blocks: 0, blockSize: 0, sharedMemory: 0, isReusable: false };
  stream: unknown = undefined;
  /** The whole configuration, when it has a rare option. */
  rare: LaunchOptions | undefined = undefined;
  attributes: CUlaunchAttribute[] | undefined = undefined;
  #cluster: Size | undefined = undefined;
  readonly #requiredCluster: Size | undefined;
  readonly #mostGrid: Size;
  readonly #mostBlock: Size;

  constructor(kernel: KernelFunction) {
    const limit = (of: "GRID" | "BLOCK"): Size => {
      const sides = (["X", "Y", "Z"] as const).map((side) =>
        kernel.context.attribute(`MAX_${of}_DIM_${side}`),
      );
      return new Size().read(sides, 1, kernel.name, of);
    };
    const required = requiredClusterOf(kernel);
    this.kernel = kernel;
    this.#requiredCluster = required ? new Size().read(required, 1, kernel.name, "cluster") : undefined;
    this.#mostGrid = limit("GRID");
    this.#mostBlock = limit("BLOCK");
  }

  read(config: unknown): void {
    const { name } = this.kernel;
    if (typeof config !== "object" || config === null || config.constructor !== Object)
      checkUnusual(name, config);
    const given = config as Record<string, unknown>;
    let threads: unknown;
    let blocks: unknown;
    let blockSize: unknown;
    let sharedMemory: unknown;
    let stream: unknown;
    let isRare = false;
    // One pass finds both the values and any misspelt key, and is fast for objects of any shape.
    for (const key in given) {
      if (key === "threads") threads = given[key];
      else if (key === "grid") blocks = given[key];
      else if (key === "block") blockSize = given[key];
      else if (key === "stream") stream = given[key];
      else if (key === "sharedMemory") sharedMemory = given[key];
      else if (RARE.includes(key)) isRare = true;
      else throw unknownOption(name, key, OPTIONS);
    }
    this.stream = stream;
    const last = this.#last;
    const isSame =
      threads === last.threads &&
      blocks === last.blocks &&
      blockSize === last.blockSize &&
      sharedMemory === last.sharedMemory;
    if (isSame && last.isReusable && !isRare) return;
    last.threads = threads;
    last.blocks = blocks;
    last.blockSize = blockSize;
    last.sharedMemory = sharedMemory;
    last.isReusable = false;
    this.#settle(given, last, isRare);
  }

  #settle(given: Record<string, unknown>, sizes: Sizes, isRare: boolean): void {
    const { kernel, grid, block } = this;
    const { name } = kernel;
    const { threads, blocks, blockSize, sharedMemory } = sizes;
    this.revision++;
    this.sharedMemory = sharedMemory === undefined ? 0 : checkSide(sharedMemory, 0, name, "sharedMemory");
    this.rare = isRare ? given : undefined;
    this.attributes = undefined;
    this.#cluster = this.#requiredCluster;
    if (isRare) this.#readAttributes(given);

    if (blockSize !== undefined) block.read(blockSize, 1, name, "block");
    if (threads !== undefined && blocks === undefined) {
      grid.read(threads, 0, name, "threads");
      if (blockSize === undefined) chooseBlock(block, grid, kernel.mostThreads);
      this.#countBlocks();
    } else if (threads === undefined && blocks !== undefined && blockSize !== undefined) {
      grid.read(blocks, 0, name, "grid");
    } else {
      const keys = Object.keys(given).filter((key) => given[key] !== undefined);
      throw new TypeError(`${name} needs { threads } or { grid, block }, got { ${keys.join(", ")} }.`);
    }
    this.#checkLimits();
    this.isEmpty = grid.total === 0;
    sizes.isReusable = !isRare && isFixed(threads ?? blocks) && isFixed(blockSize);
  }

  /** Turns the threads in `grid` into whole blocks, and whole clusters. */
  #countBlocks(): void {
    const { grid, block } = this;
    const cluster = this.#cluster;
    grid.x = Math.ceil(grid.x / block.x);
    grid.y = Math.ceil(grid.y / block.y);
    grid.z = Math.ceil(grid.z / block.z);
    if (cluster === undefined) return;
    for (const side of SIDES) grid[side] = Math.ceil(grid[side] / cluster[side]) * cluster[side];
  }

  #checkLimits(): void {
    const { kernel, grid, block } = this;
    if (block.total > kernel.mostThreads) throw tooManyThreads(kernel, block);
    if (exceeds(block, this.#mostBlock)) throw tooLong(kernel, "block", block, this.#mostBlock, "threads");
    if (exceeds(grid, this.#mostGrid)) throw tooLong(kernel, "grid", grid, this.#mostGrid, "blocks");
    if (this.sharedMemory > kernel.sharedMemoryLimit) kernel.allowSharedMemory(this.sharedMemory);
    if (this.#cluster !== undefined) allowCluster(kernel, grid, this.#cluster);
    if (this.rare?.cooperative) checkCooperative(kernel, grid, block, this.sharedMemory);
  }

  #readAttributes(options: LaunchOptions): void {
    const { kernel } = this;
    const { cluster } = options;
    const own = cluster === undefined ? undefined : readCluster(kernel, cluster, this.#requiredCluster);
    const attributes = launchAttributes(kernel, options, own);
    if (own !== undefined) this.#cluster = own;
    if (attributes.length > 0) this.attributes = attributes;
  }

  /** The configuration as `cuLaunchKernelEx` takes it. */
  toDriver(stream: StreamHandle | null, attrs = this.attributes ?? []): CUlaunchConfig {
    const { grid, block } = this;
    const dimensions = {
      gridDimX: grid.x,
      gridDimY: grid.y,
      gridDimZ: grid.z,
      blockDimX: block.x,
      blockDimY: block.y,
      blockDimZ: block.z,
    };
    return { ...dimensions, sharedMemBytes: this.sharedMemory, hStream: stream, attrs };
  }

  /** The largest cluster that blocks of this shape can form. */
  largestCluster(): number {
    const { kernel } = this;
    if (!hasClusters(kernel)) return 0;
    kernel.setAttribute("NON_PORTABLE_CLUSTER_SIZE_ALLOWED", 1);
    return kernel.ask((driver, handle) =>
      driver.occupancyMaxPotentialClusterSize(handle, this.toDriver(null, [])),
    );
  }

  /** What to throw when the driver has refused a launch that passed our checks. */
  explain(error: unknown): unknown {
    const { kernel } = this;
    if (!(error instanceof CudaError) || !REFUSALS.test(error.code) || kernel.context.fault) return error;
    return refusal(kernel, this.#reasonFor(error), error);
  }

  #reasonFor({ message }: CudaError): string {
    const { kernel } = this;
    const cluster = this.#cluster;
    if (cluster === undefined && hasClusters(kernel) && kernel.attribute("CLUSTER_SIZE_MUST_BE_SET")) {
      return "this kernel runs only in clusters, and the launch has no `cluster`.";
    }
    if (cluster !== undefined && cluster.total > this.largestCluster()) {
      return `a cluster has ${cluster.total} blocks; this device allows ${this.largestCluster()} of this size.`;
    }
    return `the driver refused a grid of ${this.grid} blocks of ${this.block} threads. ${message}`;
  }
}

const REFUSALS =
  /_(INVALID_VALUE|INVALID_CLUSTER_SIZE|LAUNCH_OUT_OF_RESOURCES|COOPERATIVE_LAUNCH_TOO_LARGE)$/;

function exceeds(size: Size, most: Size): boolean {
  return size.x > most.x || size.y > most.y || size.z > most.z;
}

/** Lets through an object that is plain in another realm, or has no prototype. */
function checkUnusual(kernel: string, config: unknown): void {
  if (typeof config !== "object" || config === null || regionOf(config) !== undefined)
    throw misuse(kernel, "{ threads } or { grid, block } first", config);
  checkOptions(`${kernel}: the configuration`, config, OPTIONS);
}

/** An array may hold other numbers next time, unless it is frozen. */
function isFixed(size: unknown): boolean {
  return typeof size !== "object" || Object.isFrozen(size);
}
