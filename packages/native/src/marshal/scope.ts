import { addon } from "@cuda-node/native/internal";
import {
  allocate,
  bytes,
  fitsEasily,
  pushText,
  putPointer,
  setStackTop,
  stackTop,
  targetOf,
  textBytes,
  uint64s,
} from "./frame.ts";

/** Moves one kind of C value in and out of the frame. The memory at `at` starts as zero. */
export interface Codec<Value = unknown> {
  readonly size: number;
  readonly align: number;
  /** Whether a struct that is an input must have this field. */
  readonly required?: boolean;
  /** `name` is what an error calls the value. */
  write(at: number, value: unknown, name: string, scope: Scope): void;
  read(at: number, scope: Scope): Value;
  /** Sets up a value that the caller does not give, where zero is not enough. */
  blank?(at: number, name: string, scope: Scope): void;
}

/** A typed array whose address goes to `at` at the moment of the call. */
export interface Attachment {
  readonly at: number;
  readonly view: ArrayBufferView;
  /** How many of its bytes C touches. */
  readonly size: number;
  readonly writable: boolean;
}

/** What one call holds while it is encoded, made and decoded. Scopes nest, as a getter may make a call. */
export class Scope {
  readonly #outerTop = stackTop();
  /** Where the argument slots are prepared. */
  readonly start: number;
  /** Whether C is done with host memory when the call returns, so that typed arrays may be given. */
  borrows: boolean;
  /** The tag that selects a member of the union being moved. */
  tag: number | undefined;
  /** How many items to make room for, in a call that reports how many it has. */
  readonly capacity: number | undefined;
  /** Reads how many items C reported, and gives how many it had room for. */
  demand: (() => { wanted: number; offered: number }) | undefined;
  readonly attachments: Attachment[] = [];
  /** The places of pointers into this scope's own memory, for a call that will move to another thread. */
  pointers: number[] | undefined;
  /** Each undoes something that C was given to keep. */
  readonly releases: (() => void)[] = [];
  /** An exception from a callback that ran inside the call. */
  thrown: { readonly error: unknown } | undefined;
  onClose: (() => void) | undefined;
  /** Pairs of a pointer's place and the number of items behind it. */
  #rooms: number[] | undefined;

  constructor(slots: number, borrows: boolean, capacity?: number) {
    this.start = allocate(8 * slots, 16, "A call");
    this.borrows = borrows;
    this.capacity = capacity;
  }

  /** Takes scratch memory, and stores its address at `at`. */
  pointAt(at: number, size: number, align: number, name: string): number {
    const target = allocate(size, align, name);
    putPointer(at, target);
    this.notePointer(at);
    return target;
  }

  notePointer(at: number): void {
    this.pointers?.push(at);
  }

  /** Makes room for `count` items behind the pointer at `at`. */
  pointAtItems(at: number, count: number, item: Codec, name: string): number {
    const target = this.pointAt(at, count * item.size, item.align, name);
    if (this.#rooms) this.#rooms.push(at, count);
    else this.#rooms = [at, count];
    return target;
  }

  /** Limits a count that C reported to the room that it was given. */
  clamp(at: number, count: number): number {
    const rooms = this.#rooms ?? [];
    for (let index = 0; index < rooms.length; index += 2) {
      if (rooms[index] === at) return Math.min(count, rooms[index + 1]);
    }
    return count;
  }

  /** Passes bytes that C only reads: through the frame while that has plenty of room, else as they are. */
  pointAtBytes(at: number, content: Uint8Array, name: string): void {
    if (fitsEasily(content.length)) bytes.set(content, this.pointAt(at, content.length, 16, name));
    else this.attachments.push({ at, view: content, size: content.length, writable: false });
  }

  /** Passes a text and a zero byte, and returns the text's length in bytes. */
  pointAtText(at: number, text: string, name: string): number {
    if (fitsEasily(textBytes(text))) return pushText(this.pointAt(at, 0, 16, name), text);
    const content = Buffer.from(`${text}\0`);
    this.pointAtBytes(at, content, name);
    return content.length - 1;
  }

  /** Where to read what the pointer at `at` leads to, or -1 for null. C's own memory is copied in. */
  follow(at: number, size: number): number {
    const target = targetOf(at);
    if (target >= 0 || uint64s[at >> 3] === 0n) return target;
    const copy = allocate(size, 16, "A result");
    if (size > 0) addon().readMemory(uint64s[at >> 3], bytes.subarray(copy, copy + size));
    return copy;
  }

  close(): void {
    setStackTop(this.#outerTop);
    this.onClose?.();
  }
}

/** A number that comes from other arguments of a call, or other fields of a struct. */
export interface Quantity {
  get(at: number, scope: Scope): number;
}

export interface Sibling extends Quantity {
  set(at: number, value: number, name: string, scope: Scope): void;
}

/** The argument or field that lies `distance` bytes from the one that refers to it. */
export function sibling(distance: number, codec: Codec): Sibling {
  return {
    get: (at, scope) => Number(codec.read(at + distance, scope)),
    set: (at, value, name, scope) => codec.write(at + distance, value, name, scope),
  };
}

export function fixed(value: number): Quantity {
  return { get: () => value };
}

export function formula(terms: readonly Quantity[], compute: (...values: number[]) => number): Quantity {
  if (terms.length === 1) return { get: (at, scope) => compute(terms[0].get(at, scope)) };
  if (terms.length === 2)
    return { get: (at, scope) => compute(terms[0].get(at, scope), terms[1].get(at, scope)) };
  return { get: (at, scope) => compute(...terms.map((term) => term.get(at, scope))) };
}

/** For a codec that moves values one way only. */
export function unused(): never {
  throw new Error("The bindings moved a value in a direction that its plan does not have.");
}
