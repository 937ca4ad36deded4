// Launches in order. While a kernel compiles or a library works on a thread, the work behind it waits here.
import type { Adopted, Device, DeviceBuffer, Kernel, LaunchConfig, Stream } from "@cuda-node/core";
import type { Resumption, ThreadCall } from "@cuda-node/core/extend";
import type { KernelSource } from "../emit/kernel.ts";
import { Block } from "../graph/block.ts";
import { because, causeOf } from "../graph/origin.ts";
import { type Steps, Task } from "./task.ts";

const MOST_KERNELS = 2048;
/** Past this many jobs the caller is in a loop that may never yield, so it waits for the compiler. */
const MOST_JOBS = 4096;

interface Compiled {
  readonly source: KernelSource;
  /** The places of the parameters that may be given a block. */
  readonly pointers: readonly number[];
  kernel: Kernel | undefined;
  failure: { readonly error: unknown } | undefined;
}

interface Job {
  readonly needs: Compiled | Task | undefined;
  readonly run: () => void;
}

/** Another library's work. */
export interface ForeignJob {
  readonly name: string;
  readonly reads: readonly Block[];
  readonly writes: readonly Block[];
  /** The handles, plans and workspaces that it uses. */
  readonly objects: readonly Adopted<unknown>[];
  readonly run: (stream: Stream["handle"]) => void;
}

function optionsFor({ name, signature }: KernelSource) {
  // A fused product and sum would round differently from the two calls.
  return { name: `${name}.cu`, signatures: { [name]: signature }, fma: false, minimal: true };
}

export class Queue {
  /** Whether to compile without a thread, so that nothing is ever left waiting. */
  blocking = false;
  /** Whether core is being called by this package, and so has nothing to tell it. */
  isLaunching = false;
  readonly #gpu: Device;
  readonly #kernels = new Map<string, Compiled>();
  #jobs: Job[] = [];
  #next = 0;
  #isInStep = false;

  constructor(gpu: Device) {
    this.#gpu = gpu;
  }

  get isEmpty(): boolean {
    return this.#next === this.#jobs.length;
  }

  /** A `Block` among the arguments stands for its buffer. The queue takes over the list. */
  launch(source: KernelSource, config: LaunchConfig, args: unknown[], cause = causeOf(source.name)): void {
    const compiled = this.#kernels.get(source.source) ?? this.#add(source, cause);
    if (compiled.kernel !== undefined && this.isEmpty && cause === undefined)
      this.#launch(compiled, config, args);
    else this.#launchInTurn(compiled, config, args, cause);
  }

  /** Like `launch`, for a library's call. */
  enqueue(job: ForeignJob): void {
    if (this.isEmpty) {
      this.#enqueue(job);
      return;
    }
    const run = (): void => {
      try {
        this.#enqueue(job);
      } catch (error) {
        for (const block of job.writes) block.error ??= error;
      }
    };
    if (this.#jobs.push({ needs: undefined, run: because(causeOf(job.name), run) }) > MOST_JOBS) this.flush();
  }

  /** Like `enqueue`, for work that waits for other threads. Each step names all that the job does. */
  enqueueInSteps(job: Omit<ForeignJob, "run">, start: (stream: Stream["handle"]) => Steps): void {
    let steps: Steps | undefined;
    this.#addTask(job, () => {
      let call: ThreadCall<unknown> | undefined;
      const run: ForeignJob["run"] = (stream) => {
        steps ??= start(stream);
        call = steps.next().value ?? undefined;
      };
      this.#enqueue({ ...job, run });
      return call;
    });
  }

  /** The same for steps that use core as they like, but not this queue. If one throws, the blocks have failed. */
  inSteps(job: Pick<ForeignJob, "name" | "writes">, steps: Steps): void {
    this.#addTask(job, () => steps.next().value ?? undefined);
  }

  /** Runs `action`, which must not throw, once all earlier work has been launched. */
  after(action: () => void): void {
    if (this.isEmpty) action();
    else this.#jobs.push({ needs: undefined, run: action });
  }

  /** Like `after`, for an action with a result. */
  async inTurn<T>(action: () => Promise<T>): Promise<T> {
    if (this.isEmpty) return action();
    return new Promise((resolve) =>
      this.after(because(causeOf("read"), () => resolve((async () => action())()))),
    );
  }

  /** Launches all that is waiting, and blocks for what is not ready. */
  flush(): void {
    // The jobs behind a step cannot run until it returns. Only a hook for memory pressure gets here during one.
    if (this.#isInStep) throw new TypeError("Arrays cannot be waited for inside a maths library's call.");
    for (this.#advance(); !this.isEmpty; this.#advance()) {
      const { needs } = this.#jobs[this.#next];
      if (needs instanceof Task) needs.hurry();
      else this.#compileSync(needs as Compiled);
    }
  }

  #addTask(
    { name, writes }: Pick<ForeignJob, "name" | "writes">,
    step: () => ThreadCall<unknown> | undefined,
  ): void {
    let call: ThreadCall<unknown> | undefined;
    const attempt = because(causeOf(name), () => {
      const was = this.isLaunching;
      this.isLaunching = this.#isInStep = true;
      try {
        call = step();
      } catch (error) {
        call = undefined;
        for (const block of writes) block.error ??= error;
      }
      this.#isInStep = false;
      this.isLaunching = was;
    });
    const next = (): typeof call => {
      attempt();
      return call;
    };
    const wasEmpty = this.isEmpty;
    const count = this.#jobs.push({ needs: new Task(next, () => this.#advance()), run() {} });
    if (count > MOST_JOBS || this.blocking) this.flush();
    else if (wasEmpty) this.#advance();
  }

  #compileSync(compiled: Compiled): void {
    const { source } = compiled;
    try {
      compiled.kernel = this.#gpu.compileSync(source.source, optionsFor(source)).kernels[source.name];
    } catch (error) {
      this.#fail(compiled, error);
    }
  }

  #add(source: KernelSource, cause: Resumption | undefined): Compiled {
    const pointers = source.signature.flatMap((type, place) => (typeof type === "string" ? [] : place));
    const compiled = { source, pointers, kernel: undefined, failure: undefined };
    if (this.#kernels.size >= MOST_KERNELS) this.#kernels.delete(this.#kernels.keys().next().value as string);
    this.#kernels.set(source.source, compiled);
    // Not at once, because a blocking call may be about to compile it.
    queueMicrotask(because(cause, () => void this.#compile(compiled)));
    return compiled;
  }

  async #compile(compiled: Compiled): Promise<void> {
    const { source } = compiled;
    if (isSettled(compiled)) return;
    try {
      const module = await this.#gpu.compile(source.source, optionsFor(source));
      compiled.kernel ??= module.kernels[source.name];
    } catch (error) {
      this.#fail(compiled, error);
    }
    this.#advance();
  }

  #fail(compiled: Compiled, error: unknown): void {
    if (compiled.kernel !== undefined) return;
    compiled.failure = { error };
    this.#kernels.delete(compiled.source.source);
  }

  #launchInTurn(compiled: Compiled, config: LaunchConfig, args: unknown[], cause?: Resumption): void {
    const launch = because(cause, () => this.#launch(compiled, config, args.slice()));
    if (compiled.kernel !== undefined && this.isEmpty) {
      launch();
      return;
    }
    const run = (): void => {
      try {
        if (compiled.kernel === undefined) throw compiled.failure?.error;
        launch();
      } catch (error) {
        spoil(compiled.source, args, error);
      }
    };
    if (this.#jobs.push({ needs: compiled, run }) > MOST_JOBS || this.blocking) this.flush();
  }

  #advance(): void {
    while (!this.isEmpty) {
      const { needs, run } = this.#jobs[this.#next];
      if (needs !== undefined && !(needs instanceof Task ? needs.advance() : isSettled(needs))) break;
      this.#next++;
      // A job that reads shared memory must not set off the jobs behind it.
      const was = this.isLaunching;
      this.isLaunching = true;
      run();
      this.isLaunching = was;
    }
    this.#jobs = this.#jobs.slice(this.#next);
    this.#next = 0;
  }

  #enqueue({ name, reads, writes, objects, run }: ForeignJob): void {
    const failed = reads.find(hasFailed) ?? writes.find(hasFailed);
    if (failed !== undefined) {
      for (const block of writes) block.error ??= failed.error;
      return;
    }
    const work = { name, reads: reads.map(bufferOf), writes: [...writes.map(bufferOf), ...objects] };
    const was = this.isLaunching;
    this.isLaunching = true;
    try {
      this.#gpu.stream.enqueue(work, run);
    } finally {
      this.isLaunching = was;
    }
  }

  /** It puts the blocks' buffers in their places. */
  #launch({ kernel, source, pointers }: Compiled, config: LaunchConfig, args: unknown[]): void {
    for (let i = 0; i < pointers.length; i++) {
      const block = args[pointers[i]];
      if (block instanceof Block && block.error !== undefined) {
        spoil(source, args, block.error);
        return;
      }
    }
    for (let i = 0; i < pointers.length; i++) {
      const block = args[pointers[i]];
      if (block instanceof Block) args[pointers[i]] = block.buffer;
    }
    const was = this.isLaunching;
    this.isLaunching = true;
    try {
      (kernel as Kernel).launch(config, ...args);
    } finally {
      this.isLaunching = was;
    }
  }
}

function isSettled({ kernel, failure }: Compiled): boolean {
  return kernel !== undefined || failure !== undefined;
}

function hasFailed(block: Block): boolean {
  return block.error !== undefined;
}

function bufferOf(block: Block): DeviceBuffer {
  return block.buffer;
}

/** Makes whatever a launch would have written reject its readers. Implicit parameters come after all buffers. */
function spoil({ signature }: KernelSource, args: readonly unknown[], error: unknown): void {
  args.forEach((block, index) => {
    if (block instanceof Block && !(signature[index] as { const?: boolean }).const) block.error ??= error;
  });
}
