// By the package's name, so that the classes exist once without a shared chunk for every program to load.
export {
  CudaError,
  CudlaError,
  CuFileError,
  DriverError,
  FunctionNotFoundError,
  NcclError,
  NvFatbinError,
  NvJitLinkError,
  NvmlError,
  NvrtcError,
  NvvmError,
  RuntimeError,
} from "@cuda-node/native/internal";
export type { CudaErrorOptions } from "./errors.ts";
export type * from "./handles.ts";
