// Our enums are objects of plain numbers. V8 folds a member into a constant, so its figure is that of the loop.
import { CUresult } from "@cuda-node/bindings-13/driver";
import { type Cases, repeat } from "../../harness/case.ts";

export default {
  member: { gpu: false, bindings: () => repeat(() => CUresult.ERROR_NOT_READY) },
  // A number needs no conversion to be a member, so only cuda.bindings has work to time.
  from_number: { gpu: false },
} satisfies Cases;
