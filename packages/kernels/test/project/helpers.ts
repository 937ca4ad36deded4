import { struct } from "@cuda-node/core";
import { deviceFunction } from "@cuda-node/kernels";

export const GAIN = 1.5;
export const WEIGHTS = [0.25, 0.5, 0.25];
export const SETTINGS = { limit: 1000, isOn: true, mask: 0xffn };
export const Pair = struct({ key: "i32", value: "f32" });

export function clamp(value: number, low: number, high: number): number {
  if (value < low) return low;
  if (value > high) return high;
  return value;
}

export const amplify = deviceFunction((value: number): number => clamp(value * GAIN, -40, 40), {
  uses: () => ({ GAIN, clamp }),
});

export const peek = deviceFunction((list: { readonly [index: number]: number }, at: number): number => {
  const next: number = at + 1;
  return list[next]; // the helper's access
});

export default function halve(value: number): number {
  return value / 2;
}
