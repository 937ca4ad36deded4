// How a resource's `device` finds the Device. Only the type comes from the later folder, so no code depends on it.
import type { Device } from "../device/device.ts";

export type { Device };

const devices = new WeakMap<object, Device>();

export function registerDevice(context: object, device: Device): void {
  devices.set(context, device);
}

/** Every resource is made through a Device, so its context has one. */
export function deviceOf(context: object): Device {
  return devices.get(context) as Device;
}
