import type { Found, Installation, PassedOver, Toolchain } from "@cuda-node/pathfinder";

export interface Problem {
  /** A warning does not stop a kernel from compiling and running. */
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly fix: string;
}

export interface Gpu {
  readonly name: string;
  readonly computeCapability: string;
  readonly memoryBytes: number;
}

/** One of the libraries that `cuda-node install` can add. */
export interface Library {
  readonly name: string;
  /** The copy that loads. Null when none does. */
  readonly found: Pick<Found, "path" | "source"> | null;
}

/** What each check finds out. */
export interface Findings {
  readonly addon: { readonly loads: true };
  readonly driver: { readonly path: string; readonly cudaVersion: string; readonly gpus: readonly Gpu[] };
  readonly installations: {
    readonly found: readonly Installation[];
    readonly passedOver: readonly PassedOver[];
  };
  readonly choice: { readonly major: number; readonly reasons: readonly string[] };
  readonly compile: { readonly toolchain: Toolchain };
  readonly link: { readonly path: string };
  readonly run: { readonly device: string; readonly elements: number };
  readonly libraries: readonly Library[];
  readonly product: { readonly device: string; readonly version: string };
}

export type CheckName = keyof Findings;

export interface Outcome<Name extends CheckName> {
  /** Null when the check failed or was skipped. */
  readonly result: Findings[Name] | null;
  readonly problems: readonly Problem[];
}

/** What `doctor --json` prints. A check that failed, or was skipped after another failed, is null. */
export type Report = { readonly [Name in CheckName]: Findings[Name] | null } & {
  readonly formatVersion: 1;
  readonly ok: boolean;
  readonly system: { readonly cudaNode: string; readonly node: string; readonly target: string };
  readonly variables: Readonly<Record<string, string>>;
  readonly problems: readonly (Problem & { readonly check: CheckName })[];
};
