// What the annotations of the maths libraries share.
import { type Annotations, address, type Notes, type Numbers } from "./notes.ts";

export function mathsLibrary(manual: string) {
  return {
    page: () => `https://docs.nvidia.com/cuda/${manual}/`,
    usesContext: true,
    computes: true,
    deviceMemory: true,
    versionWeights: [1000, 100, 1],
  } satisfies Partial<Annotations>;
}

/** Numbers that are on the side which the handle's pointer mode names. */
export const byPointerMode: Numbers = { as: "numbers", side: { ask: "GetPointerMode", about: "handle" } };
export const onHost: Numbers = { as: "numbers", side: 0 };

/** A logger's callback has no user data and may run on any thread, so it is a C function. */
export const LOGGER: Notes = { "LoggerSet.*|SetLoggerCallback": { "(user)?callback|file": address } };
