import type { EmulatorOptions } from "@cuda-node/emulator";
import type { Toolchain } from "@cuda-node/pathfinder";
import { CudaError } from "../checks/errors.ts";
import { adapt12 } from "./adapt-12.ts";
import { type Choice, chooseMajor, type Facts } from "./choice.ts";
import { collectable } from "./external-view.ts";
import { nativeServices } from "./native-services.ts";
import { bindingsProblem, pathfinder, requireBindings, requireEmulator } from "./packages.ts";
import type { Bindings12, Bindings13, Driver, Major, Port, Services } from "./port.ts";
import { currentSettings, fixSettings } from "./settings.ts";
import { startDriver } from "./start-driver.ts";

/** The bindings major that core runs on. */
export interface MajorChoice extends Choice {
  readonly major: Major;
}

let choice: MajorChoice | undefined;
let port: Port | undefined;

const toolchains = new Map<Major, Toolchain | undefined>();

/** A major's compiler. The search takes milliseconds, so one that succeeds is not repeated. */
export function toolchainOf(major: Major): Toolchain | undefined {
  toolchains.set(major, toolchains.get(major) ?? pathfinder().findToolchain({ major }));
  return toolchains.get(major);
}

/** Which major core uses, and why. Throws when neither can be used. It does not fix the choice. */
export function explainMajor(): MajorChoice {
  if (choice !== undefined) return choice;
  const { major: pinned, emulate } = currentSettings();
  const { major, reasons } = chooseMajor({
    pinned,
    hardware: emulate ? emulatedHardware(emulate.driverVersion) : realHardware(pinned),
    bindingsProblem,
    hasCompiler: (candidate) => toolchainOf(candidate) !== undefined,
  });
  if (major !== undefined) return { major, reasons };
  throw new CudaError("ERR_NO_BINDINGS", `No CUDA bindings can be used.\n${reasons.join("\n")}`);
}

/** The major in use. It needs no driver, and from here on `configure` cannot change it. */
export function activeMajor(): Major {
  choice ??= explainMajor();
  fixSettings({ ...currentSettings(), major: choice.major });
  return choice.major;
}

function emulated(
  bindings: Bindings13,
  options: EmulatorOptions,
): { driver: Bindings13; services: Services } {
  const { driver, services } = requireEmulator().emulateWithServices(bindings, options);
  return { driver, services: { ...services, viewHost: collectable(services.viewHost) } };
}

/** The started driver. A failure fixes nothing, so a program can then turn to the emulator. */
export function activePort(): Port {
  if (port !== undefined) return port;
  const chosen = explainMajor();
  const { major } = chosen;
  const { emulate } = currentSettings();
  const bindings = requireBindings<Bindings13>(major, "driver");
  const below = emulate
    ? emulated(bindings, emulate)
    : { driver: bindings, services: nativeServices(bindings) };
  const driver = fitToPort(major, below.driver);
  startDriver(driver);
  choice = chosen;
  fixSettings({ major, emulate });
  port = {
    major,
    driver,
    bindings: below.driver,
    services: below.services,
    get driverVersion() {
      return driver.driverGetVersion();
    },
  };
  return port;
}

/** Whether `Device.get()` would find a device, real or emulated. It prints nothing and never throws. */
export function isAvailable(): boolean {
  try {
    activePort();
    return true;
  } catch {
    return false;
  }
}

function fitToPort(major: Major, driver: object): Driver {
  return major === 12 ? adapt12(driver as Bindings12) : (driver as Bindings13);
}

function realHardware(pinned: Major | undefined): Facts["hardware"] {
  // Either major can ask a driver for its version and its GPUs.
  const major = (pinned ? [pinned] : ([13, 12] as const)).find((each) => bindingsProblem(each) === undefined);
  try {
    return major && startDriver(fitToPort(major, requireBindings(major, "driver")));
  } catch {
    // A compile needs no driver. Whatever does will meet this error again.
    return undefined;
  }
}

function emulatedHardware(driverVersion: number | undefined): Facts["hardware"] {
  return driverVersion === undefined ? undefined : { driverVersion, oldestGpu: Number.POSITIVE_INFINITY };
}
