/**
 * For libraries that build on core: the bindings of its major, its contexts, and the checks that word its errors.
 *
 * ```ts
 * checkOptions("blur", options, ["radius"]);
 * const radius = checkInteger("blur: radius", options?.radius ?? 1, 1, 64);
 * ```
 * @module
 */
export { activeMajor } from "./backend/backend.ts";
export { loadBindings } from "./backend/bindings.ts";
export { requireFrom } from "./backend/packages.ts";
export { checkSignal, onAbort } from "./checks/abort.ts";
export { checkFinished, checkFunction, checkSynchronous } from "./checks/callback.ts";
export { withStackOf } from "./checks/errors.ts";
export { describe, misuse, suggest } from "./checks/misuse.ts";
export {
  checkBoolean,
  checkChoice,
  checkInteger,
  checkList,
  checkOptions,
  checkString,
} from "./checks/options.ts";
export {
  checkStream,
  destroyAfterWorker,
  isSameType,
  startOnThread,
  type ThreadCall,
  withContext,
  withRoom,
} from "./device/for-libraries.ts";
export { holdMemory } from "./memory/interop/hold.ts";
export type { Deferral, Resumption } from "./platform/deferral.ts";
export { isCapturing, outsideCapture } from "./queue/capturing.ts";
export { nameOfSymbol } from "./signature/demangle.ts";
