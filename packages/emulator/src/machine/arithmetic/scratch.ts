// Registers hold bits, as 32-bit words, so that moving a float never alters a NaN. These views of the same
// eight bytes turn words into floats and back.
export const words = new Int32Array(2);
export const singles = new Float32Array(words.buffer);
export const doubles = new Float64Array(words.buffer);

/** A function with a 64-bit result returns the low word and leaves the high one here. */
export const high = new Int32Array(1);

export const WORD = 2 ** 32;
