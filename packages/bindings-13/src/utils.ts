import { driverGetVersion } from "@cuda-node/bindings-13/driver";
import { checkDriverMajor } from "@cuda-node/native/internal/marshal";

export {
  type ActivityBatch,
  ActivityCollector,
  type ActivityOptions,
  type CuptiBindings,
  type LoggedCall,
} from "@cuda-node/native/internal/activity";
export { cudaVersionForPtx, hostArrayBuffer, ptxVersion } from "@cuda-node/native/internal/marshal";

/** Throws a `CudaError` with the code `ERR_DRIVER_TOO_OLD` unless the driver supports CUDA 13. */
export function checkDriver(): void {
  checkDriverMajor(13, driverGetVersion());
}
