import { describe, didYouMean, misuse } from "../checks/misuse.ts";
import { checkInteger, checkList, checkOptions } from "../checks/options.ts";
import { ENUMS, nameOf } from "./names.ts";
import { change, type Handle, isMarker, library, optional } from "./nvml.ts";

/** An NVML field: its name less `NVML_FI_`, or its number. `scope` picks a link or a power domain. */
export type GpuField = string | number | { readonly field: string | number; readonly scope?: number };

/** In NVML's own unit. A 64-bit integer is a `bigint`. */
export type GpuFieldValue = number | bigint | null;

const PREFIX = "NVML_FI_";
const MAX_UINT = 0xffff_ffff;

export function readFields(handle: Handle, fields: readonly GpuField[]): GpuFieldValue[] {
  const requests = checkList("fields", fields, requestFor);
  if (requests.length === 0) return [];
  const answers = optional(() => library().deviceGetFieldValues(handle, requests));
  return requests.map((_, index) => {
    const answer = answers?.[index];
    if (answer === undefined || answer.nvmlReturn !== 0) return null;
    const member = nameOf("nvmlValueType_t", answer.valueType);
    const value = member === null || member === "unknown" ? undefined : answer.value[member];
    if (value === undefined) return null;
    return member !== ENUMS.nvmlValueType_t.DOUBLE && isMarker(value) ? null : value;
  });
}

export function clearFields(handle: Handle, fields: readonly GpuField[]): void {
  const requests = checkList("clearFields", fields, requestFor);
  if (requests.length > 0) change("clearFields", (nvml) => nvml.deviceClearFieldValues(handle, requests));
}

function requestFor(subject: string, given: unknown): { fieldId: number; scopeId: number } {
  if (typeof given !== "object" || given === null) return { fieldId: idOf(subject, given), scopeId: 0 };
  checkOptions(subject, given, ["field", "scope"]);
  const { field, scope = 0 } = given as { field?: unknown; scope?: unknown };
  return {
    fieldId: idOf(`${subject}.field`, field),
    scopeId: checkInteger(`${subject}.scope`, scope, 0, MAX_UINT),
  };
}

function idOf(subject: string, field: unknown): number {
  if (typeof field === "number") return checkInteger(subject, field, 1, MAX_UINT);
  if (typeof field !== "string") throw misuse(subject, "a field's name or number", field);
  const nvml = library();
  const id = field === "MAX" ? undefined : Reflect.get(nvml, PREFIX + field);
  if (id !== undefined) return id;
  const names = Object.keys(nvml).flatMap((name) =>
    name.startsWith(PREFIX) ? [name.slice(PREFIX.length)] : [],
  );
  const advice =
    didYouMean(field.replace(PREFIX, ""), names) ??
    ` Names are NVML's less ${PREFIX}, such as "DEV_POWER_INSTANT".`;
  throw new TypeError(`${subject}: unknown field ${describe(field)}.${advice}`);
}
