import { addon, type RegisteredCallback, registerCallback } from "@cuda-node/native/internal";
import { checkObject, wrongType } from "./checks.ts";
import { allocate, bytes, textOf, uint64s } from "./frame.ts";
import { POINTER, string } from "./pointers.ts";
import { address, size } from "./scalars.ts";
import { type Codec, Scope, unused } from "./scope.ts";

/** One argument of a callback. `null` is its user data, and a pointer's target is copied when C calls. */
export type CallbackArgument = null | { readonly value: Codec } | { readonly target: Codec };

/** Whether C calls a function once, and whether the process waits for that. */
export interface Life {
  readonly once: boolean;
  readonly awaited: boolean;
}

export const UNTIL_RELEASED: Life = { once: false, awaited: false };
export const ONCE: Life = { once: true, awaited: false };
export const ONCE_AWAITED: Life = { once: true, awaited: true };

const awaited = new Set<RegisteredCallback>();

/** Lets the process exit without the host functions that it waits for. After a fault they never run. */
export function abandonAwaited(): void {
  for (const registered of awaited) registered.unref();
  awaited.clear();
}

function copyRule(argument: CallbackArgument): number {
  if (argument === null) return 0;
  if ("target" in argument) return argument.target.size;
  return argument.value === string ? -1 : 0;
}

function decode(argument: NonNullable<CallbackArgument>, raw: bigint | Uint8Array | null): unknown {
  if (raw === null) return null;
  const codec = "target" in argument ? argument.target : argument.value;
  if (codec === string) return textOf(raw as Uint8Array);
  const scope = new Scope(Math.ceil(codec.size / 8), false);
  if (typeof raw === "bigint") uint64s[scope.start >> 3] = raw;
  else bytes.set(raw, scope.start);
  const value = codec.read(scope.start, scope);
  scope.close();
  return value;
}

/** Writes a C function's address, and its user data `distance` bytes away. */
function writeNative(at: number, distance: number, value: unknown, name: string): void {
  const native = typeof value === "bigint" ? { address: value, userData: 0n } : value;
  checkObject(native, name, "a function or the address of a C function");
  address.write(at, native.address, `${name}.address`);
  address.write(at + distance, native.userData, `${name}.userData`);
  if (uint64s[at >> 3] === 0n) throw new RangeError(`${name} needs a function, got a null address.`);
}

/** A function that C calls from any thread. It runs later, on the event loop. */
export function notification(
  distance: number,
  parameters: readonly CallbackArgument[],
  lifeOf: (at: number, scope: Scope) => Life,
): Codec {
  return {
    ...POINTER,
    write(at, value, name, scope) {
      if (typeof value !== "function") return writeNative(at, distance, value, name);
      const life = lifeOf(at, scope);
      const registered = registerCallback((raws) => {
        if (life.once) release();
        value(
          ...parameters.flatMap((parameter, index) => (parameter ? [decode(parameter, raws[index])] : [])),
        );
      });
      function release(): void {
        awaited.delete(registered);
        registered.release();
      }
      scope.releases.push(release);
      if (life.awaited) {
        awaited.add(registered);
        registered.ref();
      }
      uint64s[at >> 3] = addon().notifier(parameters.indexOf(null), parameters.map(copyRule));
      uint64s[(at + distance) >> 3] = registered.token;
    },
    read: (at) => ({ address: uint64s[at >> 3], userData: uint64s[(at + distance) >> 3] }),
    required: true,
  };
}

/** A C function that must answer at once from another thread, which JavaScript cannot. */
export function nativeCallback(distance: number): Codec {
  return {
    ...POINTER,
    write(at, value, name) {
      if (typeof value === "function") throw wrongType(name, "the address of a C function", value);
      writeNative(at, distance, value, name);
    },
    read: (at) => ({ address: uint64s[at >> 3], userData: uint64s[(at + distance) >> 3] }),
  };
}

let inline: ((value: number) => number) | null = null;

/** A function from an `int` to a size, which C calls before it returns. */
export const sizeCallback: Codec = {
  ...POINTER,
  read: unused,
  write(at, value, name, scope) {
    if (value === null || typeof value === "bigint") return address.write(at, value, name);
    if (typeof value !== "function") throw wrongType(name, "a function, an address or null", value);
    const result = allocate(8, 8, name);
    const outer = inline;
    inline = (argument) => {
      try {
        if (!scope.thrown) size.write(result, value(argument), `The result of ${name}`);
      } catch (error) {
        // An exception cannot pass through C, so it is thrown when C has returned.
        scope.thrown = { error };
      }
      return size.read(result);
    };
    uint64s[at >> 3] = addon().inlineCallback(inline);
    scope.onClose = () => {
      inline = outer;
      addon().inlineCallback(outer);
    };
  },
};
