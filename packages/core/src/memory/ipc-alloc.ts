import { elementLayout } from "../base/element-types.ts";
import { alignUp } from "../base/layout.ts";
import type { ElementType } from "../base/types.ts";
import type { Context } from "../queue/context.ts";
import { Allocation, ownBlock } from "./allocation.ts";
import { checkLength } from "./create.ts";
import { DeviceBuffer } from "./device-buffer.ts";
import { Extent } from "./extent.ts";
import { allowExport, breakSeal, withSeal } from "./ipc-export.ts";
import { requireIpc } from "./ipc-handle.ts";
import { allocateOrReclaim } from "./out-of-memory.ts";

/** The driver shares whole pages of this size, and packs smaller allocations into one with their neighbours. */
const PAGE = 2 << 20;

class IpcAllocation extends Allocation {
  protected override retire(): void {
    breakSeal(this);
    super.retire();
  }
}

/** Plain `cuMemAlloc` memory, the only kind that the driver can share without a pool. */
export function allocIpc<T extends ElementType>(context: Context, type: T, length: number): DeviceBuffer<T> {
  const layout = elementLayout(type, "allocIpc");
  const byteLength = checkLength("allocIpc", length, layout) * layout.size;
  requireIpc(context);
  const size = alignUp(withSeal(byteLength), PAGE);
  const address = allocateOrReclaim(context, size, () => context.run(() => context.driver.memAlloc(size)));
  const allocation = new IpcAllocation(context, ownBlock(context, "device", address, size, "memFree"));
  return new DeviceBuffer(type, new Extent(allowExport(allocation, null), layout, byteLength));
}
