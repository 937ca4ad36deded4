import { perContext } from "./context.ts";

/** The device's UUID as NVML spells it. */
export const uuidOf = perContext((context) => {
  const hex = Buffer.from(context.driver.deviceGetUuid(context.device).bytes).toString("hex");
  return `GPU-${hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}`;
});
