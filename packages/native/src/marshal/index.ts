// What generated bindings are made of. It is not for users.
// This folder imports the rest of the package by its name, which spares every program a shared chunk to load.
export * from "./attributes.ts";
export * from "./callbacks.ts";
export { searchFlags } from "./driver-entry.ts";
export { putOutput, putText } from "./frame.ts";
export { hostArrayBuffer } from "./host-array-buffer.ts";
export * from "./host-memory.ts";
export * from "./host-or-device.ts";
export * from "./kernel-arguments.ts";
export { Library } from "./library.ts";
export * from "./pointers.ts";
export { isPerThread, waitThroughEvent } from "./promises.ts";
export { constant, fixedArray, fixedBytes, fixedText, lazy, readOnly, record, tagged } from "./records.ts";
export type { Argument, Plan, Routine } from "./routine.ts";
export * from "./scalars.ts";
export { type Codec, fixed, formula, sibling } from "./scope.ts";
export * from "./tensor-maps.ts";
export { checkDriverMajor, cudaVersionForPtx, ptxVersion } from "./versions.ts";
