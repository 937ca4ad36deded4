export type { CopyFunctions, CopyPlan } from "./addon.ts";
export { type Addon, addon } from "./addon.ts";
export { type BackgroundCall, callInBackground } from "./background.ts";
export { type RegisteredCallback, registerCallback } from "./callbacks.ts";
export * from "./errors.ts";
export type * from "./handles.ts";
