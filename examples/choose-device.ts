import { configure, Device, isAvailable } from "cuda-node";

/** The first GPU, or the emulator where there is none. Examples pick a smaller job when it is `emulated`. */
export function chooseDevice(): { gpu: Device; emulated: boolean } {
  const missing = !isAvailable();
  if (missing) {
    console.log("No NVIDIA GPU was found, so this runs on the emulator.");
    configure({ emulate: 1 });
  }
  return { gpu: Device.get(), emulated: missing || Number(process.env.CUDA_NODE_EMULATE) > 0 };
}
