// For cuda-node's own packages, which are released together with this one. It is not for users.
// The error classes are here too, so that those packages load one file and not two.
export { type Addon, addon, type CopyFunctions, type CopyPlan } from "./addon.ts";
export { type BackgroundCall, callInBackground } from "./background.ts";
export { type RegisteredCallback, registerCallback } from "./callbacks.ts";
export * from "./errors.ts";
export { externalBuffer } from "./external-buffer.ts";
