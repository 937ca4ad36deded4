// For `@cuda-node/array`. Nothing here is public, and any release may change it.

export { type AtomicName, atomic } from "./scalar/atomics.ts";
export { conversion, literal, loaded, stored } from "./scalar/conversions.ts";
export { type Library, withDefinitions } from "./scalar/definitions.ts";
export { defineFunction, type ScalarFunction } from "./scalar/function.ts";
export { type OperationName, operation, supports } from "./scalar/operations.ts";
export { type NumberType, type NumberTypeName, TYPES } from "./scalar/types.ts";
export { type Outcome, translateScalar } from "./scalar-text.ts";
export { fingerprint } from "./text/fingerprint.ts";
export type { AnyFunction } from "./text/parse.ts";
export { declarationOf, declare, type Uses } from "./text/uses.ts";
