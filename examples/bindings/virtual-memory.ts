// An array that grows without moving: reserve addresses first, and map memory into them as it is needed.
import * as driver from "cuda-node/bindings-13/driver";
import { attribute, check, download, load, skip, start } from "./common.ts";

const { device } = start();
if (!attribute("VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED")) skip("a GPU with virtual memory management");
const module = load(`
  extern "C" __global__ void increment(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x]++; }`);
const increment = driver.moduleGetFunction(module, "increment");

const location = { type: driver.CUmemLocationType.DEVICE, id: device };
const properties = { type: driver.CUmemAllocationType.PINNED, location };
const pageBytes = driver.memGetAllocationGranularity(
  properties,
  driver.CUmemAllocationGranularity_flags.MINIMUM,
);
const [pages, pageLength] = [4, pageBytes / 4];
const base = driver.memAddressReserve(pages * pageBytes, 0, 0n, 0);
const pageAddress = (page: number) => base + BigInt(page * pageBytes);

for (let page = 0; page < pages; page++) {
  const memory = driver.memCreate(pageBytes, properties, 0);
  driver.memMap(pageAddress(page), pageBytes, 0, memory, 0);
  // From here on, the mapping keeps the memory alive.
  driver.memRelease(memory);
  driver.memSetAccess(pageAddress(page), pageBytes, [
    { location, flags: driver.CUmemAccess_flags.READWRITE },
  ]);
  driver.memsetD32(pageAddress(page), 0, pageLength);
  driver.launchKernel(increment, ((page + 1) * pageLength) / 256, 1, 1, 256, 1, 1, 0, null, [base]);
}

check(download(new Int32Array(pages * pageLength), base), (i) => pages - Math.floor(i / pageLength));
console.log(`The array grew to ${pages} pages of ${pageBytes / 1024} KiB, and its values are right.`);

for (let page = 0; page < pages; page++) driver.memUnmap(pageAddress(page), pageBytes);
driver.memAddressFree(base, pages * pageBytes);
driver.moduleUnload(module);
