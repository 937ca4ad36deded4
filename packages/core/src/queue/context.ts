import { asUnsupported } from "../backend/features.ts";
import type {
  ContextHandle,
  Custody,
  Driver,
  EventHandle,
  OrphanReleaser,
  Port,
  StreamHandle,
} from "../backend/port.ts";
import type { CudaError } from "../checks/errors.ts";
import { builtin } from "../platform/builtin.ts";
import { outsideCapture } from "./capturing.ts";
import { describeFault, isFatal, restate } from "./fault.ts";

const KERNELS_REMEMBERED = 4;

/** One device's primary context, and what all of its resources share. */
export class Context {
  readonly port: Port;
  readonly driver: Driver;
  readonly index: number;
  readonly device: number;
  readonly handle: ContextHandle;
  /** What `perContext` keeps here. */
  readonly attachments: unknown[] = [];
  readonly lost: Promise<CudaError>;
  /** Called once, when the device is lost. */
  readonly faultListeners = new Set<(fault: CudaError) => void>();
  fault: CudaError | undefined = undefined;
  /** Whether it has loaded code that may call `printf`. */
  prints = false;
  /** Absent on the main thread, as the process ends with it. */
  readonly #custody: Custody | undefined;
  readonly #attributes = new Map<number, number>();
  readonly #spareEvents: EventHandle[] = [];
  readonly #kernels: string[] = Array(KERNELS_REMEMBERED).fill("");
  #newestKernel = 0;

  constructor(port: Port, index: number) {
    this.port = port;
    this.driver = port.driver;
    this.index = index;
    this.#custody = builtin("node:worker_threads").isMainThread ? undefined : port.services.custody;
    this.device = port.driver.deviceGet(index);
    this.handle = port.driver.devicePrimaryCtxRetain(this.device);
    this.lost = new Promise((resolve) => this.faultListeners.add(resolve));
  }

  /** A device attribute that never changes. */
  attribute(name: keyof Driver["CUdevice_attribute"]): number {
    const key = this.driver.CUdevice_attribute[name];
    const value = this.#attributes.get(key) ?? this.driver.deviceGetAttribute(key, this.device);
    this.#attributes.set(key, value);
    return value;
  }

  /**
   * Makes the context current, and returns what `leave` needs. Other native code may have its own
   * context on this thread, and gets it back.
   */
  enter(): boolean {
    this.throwIfLost();
    const current = this.driver.ctxGetCurrent();
    if (current === this.handle) return false;
    if (current) this.driver.ctxPushCurrent(this.handle);
    else this.driver.ctxSetCurrent(this.handle);
    return Boolean(current);
  }

  leave(pushed: boolean): void {
    if (pushed) this.driver.ctxPopCurrent();
  }

  /** Makes driver calls that are not work on a stream. */
  run<T>(calls: () => T): T {
    const pushed = this.enter();
    try {
      return calls();
    } catch (error) {
      throw this.explain(error);
    } finally {
      this.leave(pushed);
    }
  }

  /** Like `run`, for calls that nobody waits on: a failure is a warning, and a lost device needs none. */
  cleanUp(calls: () => unknown): void {
    if (this.fault !== undefined) return;
    try {
      outsideCapture(() => this.run(calls));
    } catch (error) {
      this.warn(error);
    }
  }

  warn(error: unknown): void {
    this.explain(error);
    if (this.fault === undefined) process.emitWarning(`A clean-up failed: ${error}`, "CudaWarning");
  }

  /** What to throw for an error from the driver. A fatal one loses the device. */
  explain(error: unknown): unknown {
    if (!isFatal(error)) return asUnsupported(error);
    if (this.fault === undefined) {
      const newestFirst = this.#kernels.map((_, age) => this.#kernels.at(this.#newestKernel - age) as string);
      this.lose(describeFault(error, this.index, newestFirst.filter(Boolean)));
    }
    return restate(this.fault as CudaError);
  }

  throwIfLost(): void {
    if (this.fault !== undefined) throw restate(this.fault);
  }

  lose(fault: CudaError): void {
    if (this.fault !== undefined) return;
    this.fault = fault;
    for (const listener of this.faultListeners) listener(fault);
  }

  /** Remembers a launch, for the message of a later fault. */
  noteKernel(name: string): void {
    if (this.#kernels[this.#newestKernel] === name) return;
    this.#newestKernel = (this.#newestKernel + 1) % KERNELS_REMEMBERED;
    this.#kernels[this.#newestKernel] = name;
  }

  /**
   * Has the handle released if this thread is a worker that dies holding it. Returns the ticket for
   * `disown`.
   */
  own(releaser: OrphanReleaser, handle: bigint, size?: number): number {
    return this.#custody?.enter(this.handle, releaser, handle, size) ?? 0;
  }

  /** Like `own` for another library's stream, whose work must end before a dead worker's memory is freed. */
  borrowStream(): number {
    return this.#custody?.borrowStream(this.handle) ?? 0;
  }

  /** Whether the caller must now release the handle: no other thread holds it. */
  disown(ticket: number): boolean {
    return ticket === 0 || this.port.services.custody?.leave(ticket) === true;
  }

  /** A non-blocking stream that lasts as long as this thread. */
  createPermanentStream(priority = 0): StreamHandle {
    const { driver } = this;
    const handle = this.run(() =>
      driver.streamCreateWithPriority(driver.CUstream_flags.NON_BLOCKING, priority),
    );
    this.own("streamDestroy", handle);
    return handle;
  }

  /** An event for a mark. */
  takeEvent(): EventHandle {
    const spare = this.#spareEvents.pop();
    if (spare !== undefined) return spare;
    const event = this.run(() => this.driver.eventCreate(this.driver.CUevent_flags.DISABLE_TIMING));
    this.own("eventDestroy", event);
    return event;
  }

  returnEvent(event: EventHandle): void {
    this.#spareEvents.push(event);
  }

  /**
   * Writes what finished kernels have printed. After a query the driver does that later, or never if the process ends. It
   * does so in any blocking wait, and one for a spare event returns at once.
   */
  flushPrints(): void {
    this.cleanUp(() => {
      const event = this.takeEvent();
      this.driver.eventSynchronize(event);
      this.returnEvent(event);
    });
  }
}

let attachmentCount = 0;

/** Makes `create` run once for each context, so that what is built on contexts can keep its own state on one. */
export function perContext<T>(create: (context: Context) => T): (context: Context) => T {
  // An index is as quick as a field, where a WeakMap would show in a launch.
  const index = attachmentCount++;
  return (context) => {
    const { attachments } = context;
    attachments[index] ??= create(context);
    return attachments[index] as T;
  };
}
