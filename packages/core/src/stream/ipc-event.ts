import type { EventHandle } from "../backend/port.ts";
import { refuseInCapture } from "../queue/capturing.ts";
import type { Context } from "../queue/context.ts";
import type { WaitOptions } from "../queue/wait.ts";
import { createStream } from "./create.ts";
import { Event } from "./event.ts";
import {
  decodeData,
  encodeData,
  type IpcHandle,
  makeHandle,
  openHandle,
  readHandle,
  requireIpc,
} from "./ipc-handle.ts";
import type { Stream } from "./stream.ts";

export interface IpcEventHandle extends IpcHandle<"event"> {
  /** The driver's `CUipcEventHandle`, in hex. */
  readonly data: string;
}

/**
 * An event that several processes can record and wait for. A wait is for the last recording that any of them
 * had made at the call, so tell the other process after recording.
 */
export class IpcEvent extends Event {
  readonly #context: Context;
  readonly #exported: IpcEventHandle;

  /** @internal */
  constructor(context: Context, handle: EventHandle, imported?: IpcEventHandle) {
    super(context, undefined, handle);
    this.#context = context;
    this.#exported =
      imported ??
      makeHandle(context, "event", {
        data: encodeData(context.run(() => context.driver.ipcGetEventHandle(handle))),
      });
  }

  /** A handle for `gpu.importEvent` in another process. The event's maker must keep it open while others use it. */
  export(): IpcEventHandle {
    void this.handle;
    return { ...this.#exported };
  }

  // The last recording may be another process's, so it says nothing of this one's streams.
  override get done(): boolean {
    refuseInCapture();
    const { handle } = this;
    return this.#context.run(() => this.#context.driver.eventQuery(handle));
  }

  override async synchronize(options?: WaitOptions): Promise<void> {
    using stream = this.#follower();
    await stream.synchronize(options);
  }

  override synchronizeSync(): void {
    using stream = this.#follower();
    stream.synchronizeSync();
  }

  /** A stream that waits for the last recording and nothing else. */
  #follower(): Stream {
    refuseInCapture();
    const stream = createStream(this.#context, undefined);
    stream.wait(this);
    return stream;
  }
}

export function createIpcEvent(context: Context): IpcEvent {
  requireIpc(context);
  const { eventCreate, CUevent_flags: flags } = context.driver;
  return new IpcEvent(
    context,
    context.run(() => eventCreate(flags.INTERPROCESS | flags.DISABLE_TIMING)),
  );
}

export function importEvent(context: Context, given: IpcEventHandle): IpcEvent {
  const handle = readHandle("importEvent", context, "event", given);
  const data = decodeData("importEvent", handle.data);
  const event = openHandle("importEvent", context, handle, () => context.driver.ipcOpenEventHandle(data));
  return new IpcEvent(context, event, handle);
}
