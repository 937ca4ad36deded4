import { configure, Device, isAvailable } from "cuda-node";

/** The first GPU, or the emulator where there is none. Examples pick a smaller job when it is `emulated`. */
export function chooseDevice(): { gpu: Device; emulated: boolean } {
  if (!isAvailable()) {
    console.log("No NVIDIA GPU was found, so this runs on the emulator.");
    configure({ emulate: 1 });
  }
  const gpu = Device.get();
  return { gpu, emulated: gpu.emulated };
}
