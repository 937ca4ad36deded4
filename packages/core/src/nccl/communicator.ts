import { checkInteger, checkOptions, checkSignal, checkStream, misuse } from "../extend.ts";
import {
  type BufferArgument,
  CudaError,
  Device,
  type ElementType,
  type EnqueueOptions,
  type StreamHandle,
} from "../index.ts";
import { group, perform } from "./batch.ts";
import { connect } from "./connect.ts";
import { decodeId, encodeId } from "./id.ts";
import { loadNccl } from "./library.ts";
import type { ReduceOp } from "./names.ts";
import { bytesOf, checkPair, type Operand, operandOf, reductionOf } from "./operands.ts";
import type { Session } from "./session.ts";

/** Options of `Communicator.create`. */
export interface CommunicatorOptions {
  /** From one call of `Communicator.createId()`, the same for every rank. */
  readonly id: string;
  /** From 0 to `size - 1`, and different for each member. */
  readonly rank: number;
  /** How many ranks there are. */
  readonly size: number;
  /** The milliseconds after which joining, or any later call, fails. The default is ten minutes. */
  readonly timeout?: number;
  /** Gives up joining. */
  readonly signal?: AbortSignal;
}

/** The options that every call of a {@link Communicator} takes. */
export interface CollectiveOptions extends EnqueueOptions {
  /** Aborts the whole communicator, since one rank cannot take back its part in a call. */
  readonly signal?: AbortSignal;
}

/** Options of the calls that combine values. */
export interface ReductionOptions extends CollectiveOptions {
  /** How to combine them. The default is `"sum"`. */
  readonly op?: ReduceOp;
}

/** Options of the calls that have a root. */
export interface BroadcastOptions extends CollectiveOptions {
  /** The rank that has the data, or that gets the result. The default is 0. */
  readonly root?: number;
}

/** Options of the reductions that can leave their input as it is. */
export interface IntoBufferOptions<T> {
  /** A buffer of the same type and length for the result, which otherwise replaces the input. */
  readonly into?: BufferArgument<NoInfer<T>>;
}

const COMMON = ["stream", "signal"];
const TEN_MINUTES = 600_000;

const forgotten = new FinalizationRegistry<Session>((session) => session.close());

/**
 * One rank of a set of GPUs that exchange buffers or arrays. Every rank makes the same collective calls, in the same
 * order and with the same types and lengths.
 *
 * A call takes its place in the order of work at once, as a launch does, and throws if it is misused. Its promise
 * tells the outcome. After a rejection the communicator is aborted, and the results hold anything.
 */
export class Communicator {
  /** The device that its buffers must be on. */
  readonly device: Device;
  /** This member's number, from 0 to `size - 1`. */
  readonly rank: number;
  /** How many ranks there are. */
  readonly size: number;
  readonly #session: Session;

  /** An id for one new communicator. The ranks find each other through this process, so it must live until they have. */
  static createId(): string {
    return encodeId(loadNccl().getUniqueId().internal);
  }

  /** Resolves when every rank has joined. */
  static async create(device: Device, options: CommunicatorOptions): Promise<Communicator> {
    if (!(device instanceof Device)) throw misuse("create", "a Device", device);
    checkOptions("create", options, ["id", "rank", "size", "timeout", "signal"]);
    const id = decodeId("create: id", options?.id);
    const size = checkInteger("create: size", options.size, 1, 2 ** 31 - 1);
    const rank = checkInteger("create: rank", options.rank, 0, size - 1);
    const timeout = checkInteger("create: timeout", options.timeout ?? TEN_MINUTES, 1);
    const signal = checkSignal("create", options.signal);
    return new Communicator(device, size, await connect(device, { id, rank, size, timeout, signal }));
  }

  /**
   * Starts all the calls that `calls` makes together, when it returns. Sends and receives that wait for each
   * other need this, and so do ranks that share a thread. Inside, each call returns the group's promise.
   */
  static group(calls: () => void): Promise<void> {
    return group(calls);
  }

  private constructor(device: Device, size: number, session: Session) {
    this.device = device;
    this.rank = session.rank;
    this.size = size;
    this.#session = session;
    forgotten.register(this, session);
  }

  /** NCCL's `ncclComm_t`. It is non-blocking. */
  get handle(): bigint {
    this.#session.throwIfUnusable("handle");
    return this.#session.handle;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#session.closed;
  }

  /** Combines the ranks' buffers element by element, and gives every rank the result. */
  allReduce<T extends ElementType>(
    buffer: BufferArgument<T>,
    options?: ReductionOptions & IntoBufferOptions<T>,
  ): Promise<void> {
    const { op, into = buffer, ...common } = this.#options("allReduce", options, "op", "into");
    const [from, to] = this.#operands("allReduce", buffer, into);
    checkPair("allReduce: into", to, from);
    const { nccl, handle } = this.#session;
    const reduction = reductionOf("allReduce", nccl, from, op);
    return this.#perform("allReduce", common, from, to, (stream) =>
      nccl.allReduce(from.address, to.address, ...reduction, handle, stream),
    );
  }

  /** Like `allReduce`, but only `root` gets the result. The other ranks' buffers do not change. */
  reduce<T extends ElementType>(
    buffer: BufferArgument<T>,
    options?: ReductionOptions & BroadcastOptions & IntoBufferOptions<T>,
  ): Promise<void> {
    const { op, root = 0, into = buffer, ...common } = this.#options("reduce", options, "op", "root", "into");
    const isRoot = this.#checkRank("reduce: root", root) === this.rank;
    const [from, to] = this.#operands("reduce", buffer, into);
    checkPair("reduce: into", to, from);
    const { nccl, handle } = this.#session;
    const reduction = reductionOf("reduce", nccl, from, op);
    return this.#perform("reduce", common, from, isRoot ? to : undefined, (stream) =>
      nccl.reduce(from.address, to.address, ...reduction, root, handle, stream),
    );
  }

  /** Copies `root`'s buffer over every other rank's. */
  broadcast(buffer: BufferArgument, options?: BroadcastOptions): Promise<void> {
    const { root = 0, ...common } = this.#options("broadcast", options, "root");
    const isRoot = this.#checkRank("broadcast: root", root) === this.rank;
    const data = operandOf("broadcast", this.device, buffer, true);
    const { nccl, handle } = this.#session;
    return this.#perform("broadcast", common, data, isRoot ? undefined : data, (stream) =>
      nccl.broadcast(data.address, data.address, ...bytesOf(nccl, data), root, handle, stream),
    );
  }

  /** Fills `whole` with every rank's `part`, in the order of the ranks. */
  allGather<T extends ElementType>(
    part: BufferArgument<T>,
    whole: BufferArgument<NoInfer<T>>,
    options?: CollectiveOptions,
  ): Promise<void> {
    const common = this.#options("allGather", options);
    const [from, to] = this.#operands("allGather", part, whole);
    checkPair("allGather: whole", to, from, this.size, this.rank);
    const { nccl, handle } = this.#session;
    return this.#perform("allGather", common, from, to, (stream) =>
      nccl.allGather(from.address, to.address, ...bytesOf(nccl, from), handle, stream),
    );
  }

  /** Combines the ranks' `whole` buffers, and gives each rank its own part of the result. */
  reduceScatter<T extends ElementType>(
    whole: BufferArgument<T>,
    part: BufferArgument<NoInfer<T>>,
    options?: ReductionOptions,
  ): Promise<void> {
    const { op, ...common } = this.#options("reduceScatter", options, "op");
    const [from, to] = this.#operands("reduceScatter", whole, part);
    checkPair("reduceScatter: whole", from, to, this.size, this.rank);
    const { nccl, handle } = this.#session;
    const reduction = reductionOf("reduceScatter", nccl, to, op);
    return this.#perform("reduceScatter", common, from, to, (stream) =>
      nccl.reduceScatter(from.address, to.address, ...reduction, handle, stream),
    );
  }

  /** Sends a buffer to the rank `to`, which must `receive` one of the same type and length. */
  send(buffer: BufferArgument, to: number, options?: CollectiveOptions): Promise<void> {
    const common = this.#options("send", options);
    this.#checkRank("send: to", to);
    const data = operandOf("send", this.device, buffer, false);
    const { nccl, handle } = this.#session;
    return this.#perform("send", common, data, undefined, (stream) =>
      nccl.send(data.address, ...bytesOf(nccl, data), to, handle, stream),
    );
  }

  /** Fills a buffer with what the rank `from` sends. */
  receive(buffer: BufferArgument, from: number, options?: CollectiveOptions): Promise<void> {
    const common = this.#options("receive", options);
    this.#checkRank("receive: from", from);
    const data = operandOf("receive", this.device, buffer, true);
    const { nccl, handle } = this.#session;
    return this.#perform("receive", common, undefined, data, (stream) =>
      nccl.recv(data.address, ...bytesOf(nccl, data), from, handle, stream),
    );
  }

  /** Stops the pending calls, which reject with `reason`, and closes the communicator. */
  abort(reason: unknown = new CudaError("ERR_ABORTED", `Rank ${this.rank} called abort().`)): void {
    void this.#session.abort(reason);
    this.close();
  }

  /** Returns at once. Pending calls still finish, and the process lives until their data has left. */
  close(): void {
    this.#session.close();
  }

  /** Closes it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** A copy, so that no getter of the caller's runs after the buffers have been checked. */
  #options<O extends CollectiveOptions>(name: string, options: O | undefined, ...own: string[]): Partial<O> {
    this.#session.throwIfUnusable(name);
    checkOptions(name, options, [...COMMON, ...own]);
    return { ...options } as Partial<O>;
  }

  #operands(name: string, read: unknown, written: unknown): [from: Operand, to: Operand] {
    const to = operandOf(name, this.device, written, true);
    return [read === written ? to : operandOf(name, this.device, read, false), to];
  }

  #checkRank(subject: string, rank: unknown): number {
    return checkInteger(subject, rank, 0, this.size - 1);
  }

  #perform(
    name: string,
    { stream, signal }: CollectiveOptions,
    read: Operand | undefined,
    written: Operand | undefined,
    enqueue: (stream: StreamHandle) => void,
  ): Promise<void> {
    const session = this.#session;
    return perform({
      name,
      session,
      stream: checkStream(name, this.device, stream),
      signal: checkSignal(name, signal),
      read: read?.buffer,
      written: written?.buffer,
      enqueue,
    });
  }
}
