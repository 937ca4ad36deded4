import { mathsLibrary } from "./maths.ts";
import { type Annotations, address, inout, input, list, optionalList, out } from "./notes.ts";

const perGpu = { as: "perGpu", most: 64 } as const;

export const cufft: Annotations = {
  ...mathsLibrary("cufft"),
  file: "cufft",
  error: "CufftError",
  statuses: "cufftResult",
  hot: "Exec.*|XtExec|Set(Stream|WorkArea)",
  opaque: "cudaLibXtDesc",
  functions: {
    "Create|Plan.*": { "plan|handle": out },
    ".*Many(64)?": { n: list("rank"), "inembed|onembed": optionalList("rank") },
    "Estimate.*": { workSize: out },
    "(Xt)?(MakePlan|GetSize).*": { "workSize|workArea": perGpu },
    XtSetWorkAreaPolicy: { workSize: inout },
    XtSetGPUs: { whichGPUs: list("nGPUs") },
    XtSetWorkArea: { workArea: perGpu },
    // One is a descriptor, and the other is that or host memory of the size of the whole transform.
    XtMemcpy: { "(dst|src)Pointer": address },
    XtQueryPlan: { queryStruct: { ...out, target: "cufftXt1dFactors" } },
    "XtSet(JIT)?Callback": {
      callback_routine: perGpu,
      caller_info: { ...perGpu, nullable: true },
      // cuFFT keeps both pointers, and follows them when the plan is made.
      lto_callback_symbol_name: { ...input, lasting: true },
      lto_callback_fatbin: { as: "keptImage", count: "lto_callback_fatbin_size", until: "Destroy" },
    },
  },
  blocking: ["(Xt)?(Make)?Plan.*|XtMemcpy"],
};
