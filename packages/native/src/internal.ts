// For cuda-node's own packages, not for users. Those depend on this one by a range, so a change here must keep
// their released versions working.
// The error classes are here too, so that those packages load one file and not two.
export { type Addon, addon, type CopyFunctions, type CopyPlan } from "./addon.ts";
export {
  type BackgroundCall,
  type Claim,
  callInBackground,
  claiming,
  preload,
  takeClaim,
} from "./background.ts";
export { type RegisteredCallback, registerCallback } from "./callbacks.ts";
export * from "./errors.ts";
export { externalBuffer } from "./external-buffer.ts";
export { declaredPtxVersion, firstCudaForPtx, isKnownPtx } from "./ptx-versions.ts";
export { requireAt, resolveWith } from "./require-at.ts";

// Node 20 adds this symbol to its main realm only, so Jest 29's lacks it, and no class of ours would be disposable.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for("nodejs.dispose");
