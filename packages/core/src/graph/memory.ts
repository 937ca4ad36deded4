import type { PoolStatistics } from "../memory/allocation/memory-pool.ts";
import { type Context, perContext } from "../queue/context.ts";

/** The memory of allocation nodes. The driver keeps it for later launches, even once their graphs are gone. */
export interface GraphMemory {
  /** How much of it the process holds on this device, and how much of that graphs are using. */
  statistics(): PoolStatistics;
  /** Gives back what no running graph and no kept buffer uses. */
  trim(): void;
}

export const graphMemoryOf = perContext((context: Context): GraphMemory => {
  const { driver, device } = context;
  const get = (name: keyof typeof driver.CUgraphMem_attribute): number =>
    Number(context.run(() => driver.deviceGetGraphMemAttribute(device, driver.CUgraphMem_attribute[name])));
  return {
    statistics: () => ({
      reserved: get("RESERVED_MEM_CURRENT"),
      reservedPeak: get("RESERVED_MEM_HIGH"),
      used: get("USED_MEM_CURRENT"),
      usedPeak: get("USED_MEM_HIGH"),
    }),
    trim: () => context.run(() => driver.deviceGraphMemTrim(device)),
  };
});
