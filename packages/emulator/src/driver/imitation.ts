import { DriverError, FunctionNotFoundError } from "@cuda-node/native/internal";
import { type Functions, functionsOf } from "./api/index.ts";
import { Wait } from "./api/shapes.ts";
import { SINCE } from "./generated/versions.ts";
import type { Settings } from "./options.ts";
import { leftOut, refusalOf, refuse } from "./refusal.ts";
import { type Bindings, System } from "./system.ts";

const BEFORE_INIT = new Set(["init", "driverGetVersion", "getErrorName", "getErrorString"]);

/** The features that are left out, by the names of their functions. */
const LEFT_OUT: readonly (readonly [RegExp, string])[] = [
  [/Cluster/, "clusters"],
  [/^tensorMap/, "tensor maps"],
  [/^(tex|surf)Ref/, "texture and surface references"],
  [/Cooperative/, "cooperative launch"],
  [/^ipc|Shareable|(Ex|Im)portPointer/, "IPC"],
  [/Conditional/, "conditional graph nodes"],
  [/[gG]reenCtx|[dD]ev(Sm)?Resource/, "green contexts"],
  [
    /^mem(Address|Create|Release|Map|Unmap|[GS]etAccess|\w+Allocation)|^multicast/,
    "virtual memory management",
  ],
  [/^link/, "linking"],
  [/FatBinary/, "fatbins"],
];

/** A module that stands in for one major's bindings of the driver. */
export class Imitation {
  readonly driver: Readonly<Record<string, unknown>>;
  readonly resetListeners: (() => void)[] = [];
  readonly #bindings: Bindings;
  readonly #major: 12 | 13;
  #settings: Settings;
  /** Made on first use, so that a reset costs nothing for a driver that is no longer used. */
  #state: { system: System; functions: Functions } | undefined;
  #started = false;

  constructor(bindings: Bindings, major: 12 | 13, settings: Settings) {
    this.#major = major;
    this.#bindings = bindings;
    this.#settings = settings;
    const members = Object.entries(bindings).map(([name, member]) => {
      // The error classes are functions too, and stay.
      const replaced = typeof member === "function" && /^[a-z]/.test(name);
      return [name, replaced ? (...values: unknown[]) => this.call(name, values) : member];
    });
    const promises = Object.keys(bindings.promises).map((name) => [
      name,
      (...values: unknown[]) => this.callInBackground(name, values, true),
    ]);
    this.driver = { ...Object.fromEntries(members), promises: Object.fromEntries(promises) };
  }

  get system(): System {
    if (this.#state === undefined) {
      const system = new System(this.#bindings, this.#settings);
      this.#state = { system, functions: functionsOf(system, this.#major) };
    }
    return this.#state.system;
  }

  reset(settings: Settings): void {
    this.#state?.system.pacer.stop();
    this.#state = undefined;
    this.#settings = settings;
    for (const listener of this.resetListeners) listener();
  }

  call(name: string, values: unknown[]): unknown {
    try {
      const result = this.#begin(name, values);
      if (!(result instanceof Wait)) return result;
      this.system.pacer.finish(result.operation);
      return result.conclude();
    } catch (error) {
      throw this.explain(error, cNameOf(name));
    }
  }

  async callInBackground(name: string, values: unknown[], referenced: boolean): Promise<unknown> {
    const { system } = this;
    try {
      const result = this.#begin(name, values);
      if (!(result instanceof Wait)) return result;
      await system.pacer.sleep(result.operation, referenced).done;
      if (system !== this.system) refuse("CONTEXT_IS_DESTROYED", "the emulator was reset.");
      return result.conclude();
    } catch (error) {
      throw this.explain(error, cNameOf(name));
    }
  }

  /** The error that the bindings would throw. */
  explain(error: unknown, call: string): unknown {
    const refusal = refusalOf(error);
    if (refusal === undefined) return error;
    const { status: given, reason, details } = refusal;
    const [name, status] = Object.entries(this.#bindings.CUresult).find(
      ([member, value]) => value === given || member === `ERROR_${given}`,
    ) ?? ["ERROR_UNKNOWN", 999];
    return new DriverError(`CUDA_${name}`, `${call} failed with CUDA_${name}: ${reason}`, {
      status,
      call,
      details,
    });
  }

  #begin(name: string, values: unknown[]): unknown {
    const call = cNameOf(name);
    const since = SINCE[this.#major][call] ?? 0;
    const { version } = this.system;
    if (since > version) {
      const versions = `CUDA ${spell(since)} or later; the emulated driver supports CUDA ${spell(version)}`;
      throw new FunctionNotFoundError("ERR_FUNCTION_NOT_FOUND", `${call} needs a driver for ${versions}.`, {
        call,
      });
    }
    const run =
      this.#state?.functions[name] ?? leftOut(LEFT_OUT.find(([names]) => names.test(name))?.[1] ?? name);
    if (!this.#started && !BEFORE_INIT.has(name)) refuse("NOT_INITIALIZED", "init has not been called.");
    const result = run(...(values as never[]));
    this.#started ||= name === "init";
    return result;
  }
}

const cNames = new Map<string, string>();

function cNameOf(name: string): string {
  let known = cNames.get(name);
  if (known === undefined) {
    known = `cu${name[0].toUpperCase()}${name.slice(1).replace(/V(\d)$/, "_v$1")}`;
    cNames.set(name, known);
  }
  return known;
}

function spell(version: number): string {
  return `${Math.floor(version / 1000)}.${(version % 1000) / 10}`;
}
