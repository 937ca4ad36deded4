import { mathsLibrary, onHost } from "./maths.ts";
import { type Annotations, device, hidden, host, out } from "./notes.ts";

const letter = { as: "letter" } as const;

export const cusolver: Annotations = {
  ...mathsLibrary("cusolver"),
  file: "cusolver",
  error: "CusolverError",
  statuses: "cusolverStatus_t",
  hot: "SetStream",
  // sytri reports success and does nothing.
  unusable: "Logger.*|.sytri.*",
  functions: {
    "(?!Create).*": {
      "(dev|d_)?info(Array)?|(dev|d)?ipiv": device,
      "(h_)?meig(64)?|iter|niters|h_err_sigma": out,
      bufferOnHost: { ...host("workspaceInBytesOnHost"), nullable: true },
      h_R_nrmF: { ...onHost, length: "batchSize", nullable: true },
    },
    ".*_bufferSize": { "lwork(_bytes)?|workspaceInBytes(OnDevice|OnHost)?": out, "(h_)?meig": hidden },
    ".?gesvdr?(_bufferSize)?": { "jobu|jobvt?": letter },
    "X?sy[eg]vdx.*": { "vl|vu": { ...onHost, type: "dataTypeW", readOnly: true } },
  },
  // These iterate, and wait for the device to learn whether they have converged.
  blocking: [
    "Create|Destroy|.{1,4}(gesvd[jpr]?|gesv|gels|geev|(sy|he)[eg]v(dx?|j)|polar)|.gesvdaStridedBatched",
    // For a large matrix these make more launches than the driver will queue.
    ".getr[fs]|X(potrf|geqrf)|.(or|un)gqr",
  ],
};
