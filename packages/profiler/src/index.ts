/**
 * Shows where the time on the GPU went, and which lines of the program asked for it.
 *
 * ```ts
 * console.log(await profile(() => range("step", () => x.mul(x).sum())));
 * ```
 * @module
 */
export { type ProfileOptions, profile } from "./profile.ts";
export { range } from "./range.ts";
export type { Trace } from "./trace.ts";
export type * from "./types.ts";
