// Types that both majors' bindings share, so that a value from one is accepted by the other.

/** An opaque C pointer. `Tag` names what it points to, so the driver's and runtime's twins are one type. */
export type Handle<Tag extends string> = bigint & { readonly __handle: Tag };

/** A device address. Any plain `bigint` is accepted, so arithmetic needs no cast; a {@link Handle} is not. */
export type DevicePointer = bigint & { readonly __handle?: "CUdeviceptr" };

/** A complex number, with the fields of C's `cuComplex`: `x` is the real part and `y` the imaginary one. */
export interface Complex {
  readonly x: number;
  readonly y: number;
}

/** One of an enum object's values, or any other number: a library may be newer than its bindings. */
export type EnumValue<Members> = Members[keyof Members] | (number & Record<never, never>);

/** The entry of `Values` for an attribute, or `Unknown` for one that it lacks. */
export type AttributeValue<Values, Attribute, Unknown> = Attribute extends keyof Values
  ? Values[Attribute]
  : number extends Attribute
    ? Values[keyof Values] | Unknown
    : Unknown;

/** A C function in place of a JavaScript one. */
export type NativeCallback = bigint | { readonly address: bigint; readonly userData: bigint };

/** C's two ways to give kernel arguments, as addresses. Getters of a kernel node return this. */
export interface NativeKernelArguments {
  readonly kernelParams: bigint;
  readonly extra: bigint;
}

/** One entry for each parameter of a kernel: its bytes, or a `bigint` that is its 64-bit value. */
export type KernelArgumentList = readonly (ArrayBufferView | bigint)[] | NativeKernelArguments | null;

/** A list of arguments, or one typed array that holds all of them at the kernel's offsets. */
export type KernelArguments = ArrayBufferView | KernelArgumentList;
