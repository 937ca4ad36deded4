// Runs every function of a family, such as the ten that compute `gemm`, through one check.
//
// A check gives arguments by their C names, and matrices as plain values. Each is stored in the type that the
// header declares. It goes to the device unless the suite says that it follows the pointer mode.
import { expect, type TestContext, test } from "vitest";
import { type CType, isPointer, type Model, resolve } from "../../../generator/src/model.ts";
import { driver, major, noted, succeeded } from "../bindings.ts";
import { describeInstalled, isInstalled } from "../gpu.ts";
import { type Declared, declaredFunctions, type Library, modelOf, plainName } from "../models.ts";
import { type Entry, type Matrix, N, samples, vector } from "./matrices.ts";
import {
  BATCH,
  DATA_TYPES,
  decode,
  encode,
  expectNear,
  isComplex,
  type Kind,
  room,
  Stored,
} from "./storage.ts";

type Callable = (...values: unknown[]) => unknown;
type Arguments = Readonly<Record<string, unknown>>;

/** A matrix for a `void*`, in another type than the family's. */
export class Typed {
  readonly kind: Kind;
  readonly values: Matrix;

  constructor(kind: Kind, values: Matrix) {
    this.kind = kind;
    this.values = values;
  }
}

const KINDS: Readonly<Record<string, Kind>> = {
  float: "s",
  double: "d",
  "struct float2": "c",
  "struct double2": "z",
  "short unsigned int": "h",
  "unsigned char": "u",
  int: "i",
  int64_t: "l",
};

function kindOf({ types }: Model, type: CType): Kind | undefined {
  if (isPointer(type)) return kindOf({ types } as Model, type.pointer);
  if (typeof type !== "string") return undefined;
  return (
    KINDS[type] ?? (typeof types[type] === "string" ? kindOf({ types } as Model, types[type]) : undefined)
  );
}

const isMatrix = (value: unknown): value is Matrix => Array.isArray(value) && Array.isArray(value[0]);
/** `d_A`, `dA` and `Aarray` are all `A`, and `csrSortedValA` is `csrValA`. */
const plain = (name: string): string => name.replace(/^(d_|d(?=[A-Z]))|(?<=[^_])array$|Sorted/g, "");
const WORKSPACE = /^(d_?)?work(space)?$|^(p|external)?buffer(OnDevice)?$/i;

/** One function of a family, in one type and pointer mode. */
export class Trial {
  readonly name: string;
  readonly kind: Kind;
  readonly samples: ReturnType<typeof samples>;
  readonly #suite: Suite;
  readonly #defaults: Arguments;
  readonly #onDevice: boolean;
  readonly #used = new Set<Kind>();

  constructor(suite: Suite, name: string, kind: Kind, onDevice: boolean) {
    this.name = name;
    this.kind = kind;
    this.samples = samples(isComplex(kind));
    this.#suite = suite;
    this.#onDevice = onDevice;
    this.#defaults = suite.options.start(onDevice);
  }

  /** Values for the two factors, which are real where the function takes them so. */
  get alpha(): Entry {
    return this.#factor("alpha", 2, 0.5);
  }

  get beta(): Entry {
    return this.#factor("beta", -0.5, 1);
  }

  is(pattern: RegExp): boolean {
    return pattern.test(this.name);
  }

  near(actual: Matrix, expected: Matrix): void {
    expectNear(actual, expected, this.kind, ...this.#used);
  }

  store(values: Matrix, kind = this.kind): Stored {
    this.#used.add(kind);
    return new Stored(values, kind);
  }

  /** Calls the function, or another, and gives what it returned and what its matrices hold afterwards. */
  run(given: Arguments, name = this.name): Record<string, Matrix> & { returned: never } {
    const readers: Record<string, () => Matrix> = {};
    const factors = { alpha: vector(this.alpha), beta: vector(this.beta) };
    const all: Record<string, unknown> = { ...this.#defaults, ...factors, ...given };
    const call = (target: string): unknown =>
      this.#suite.call(target, (parameter, type) => this.#argument(target, parameter, type, all, readers));
    const query = this.#suite.sizeQueryOf(name);
    if (query) {
      const sizes = call(query);
      Object.assign(
        all,
        typeof sizes === "number" ? { lwork: sizes, Lwork: sizes, lwork_bytes: sizes } : sizes,
      );
      all.bufferOnHost = new Uint8Array(Number(all.workspaceInBytesOnHost ?? 0));
    }
    const returned = call(name);
    return {
      ...Object.fromEntries(Object.entries(readers).map(([key, read]) => [key, read()])),
      returned,
    } as never;
  }

  #factor(name: string, x: number, y: number): Entry {
    const declared = this.#suite.declared(this.name).parameters.find((parameter) => parameter.name === name);
    return isComplex((declared && kindOf(this.#suite.model, declared.type)) ?? this.kind) ? { x, y } : x;
  }

  #argument(
    target: string,
    name: string,
    type: CType,
    all: Arguments,
    readers: Record<string, () => Matrix>,
  ) {
    const key = name in all ? name : plain(name);
    if (!(key in all)) return this.#implied(target, name, type, all);
    const value = all[key];
    if (value instanceof Stored) return value.address;
    if (!isMatrix(value) && !(value instanceof Typed)) return value;

    const values = value instanceof Typed ? value.values : value;
    const declared = kindOf(this.#suite.model, type);
    const kind =
      declared === "h" && /^ts/.test(target) ? "b" : (declared ?? (value as Typed).kind ?? this.kind);
    this.#used.add(kind);
    if (!this.#onDevice && this.#suite.options.byPointerMode?.test(name)) {
      const data = encode(values, kind);
      readers[key] = () => decode(data, values, kind);
      const isOneInput = isPointer(type) && type.const && values.length === 1 && kind !== "h";
      return isOneInput ? (isComplex(kind) ? values[0][0] : values[0][0].x) : data;
    }
    const stored = new Stored(values, kind);
    const isBatched = /Batched/.test(target) && !this.#suite.options.byPointerMode?.test(name);
    readers[key] = () => stored.read(isBatched ? BATCH - 1 : 0);
    return isPointer(type) && isPointer(type.pointer) ? stored.pointers : stored.address;
  }

  /** What a parameter is unless a check says otherwise: matrices are square, lower and not transposed. */
  #implied(target: string, name: string, type: CType, all: Arguments): unknown {
    const about = (pattern: RegExp): unknown => all[pattern.exec(name)?.slice(1).find(Boolean) ?? ""];
    if (/^cudaDataType/.test(type as string)) {
      const subject = about(/^dataType(\w+)|^(\w+)type$/i);
      return DATA_TYPES[subject instanceof Typed ? subject.kind : this.kind];
    }
    if (/^stride/.test(name)) {
      const subject = about(/^stride(\w+)/);
      return (subject instanceof Typed ? subject.values : (subject as Matrix)).flat().length;
    }
    if (WORKSPACE.test(name)) return room(16 * Number(all.lwork ?? all.workspaceInBytesOnDevice ?? 0));
    if (/^([mnkMN]|nrhs|rows|cols|ld\w*)$/.test(name)) return N;
    if (/^inc/.test(name)) return 1;
    if (/^batch(Count|Size)/.test(name)) return BATCH;
    const real = resolve(this.#suite.model, type);
    if (typeof real === "object" && "members" in real) return 0;
    throw new Error(`The check gives ${target} no ${name}.`);
  }
}

interface Options {
  /** Makes a handle in that pointer mode, and returns the arguments that every call may take. */
  readonly start: (onDevice: boolean) => Arguments;
  /** The parameters that follow the pointer mode. With any, each check runs in both modes. */
  readonly byPointerMode?: RegExp;
}

export class Suite {
  readonly model: Model;
  readonly options: Options;
  readonly #module: Readonly<Record<string, Callable>>;
  readonly #functions: ReadonlyMap<string, Declared>;

  constructor(library: Library, options: Options) {
    this.model = modelOf(major, library);
    this.options = options;
    this.#module = noted(library);
    this.#functions = declaredFunctions(major, library);
  }

  declared(name: string): Declared {
    return this.#functions.get(plainName(name)) as Declared;
  }

  sizeQueryOf(name: string): string | undefined {
    return [`${name}_bufferSize`, `${name}_bufferSizeExt`].find((query) => query in this.#module);
  }

  /** Passes each parameter that the binding's own text names. */
  call(name: string, argumentFor: (parameter: string, type: CType) => unknown): unknown {
    const types = new Map(
      this.declared(name).parameters.map((parameter) => [parameter.name, parameter.type]),
    );
    const parameters = /\((.*?)\)/s.exec(String(this.#module[name]))?.[1].match(/\w+/g) ?? [];
    // The bundler numbers a parameter that is named like an import.
    const names = parameters.map((parameter) => (types.has(parameter) ? parameter : parameter.slice(0, -1)));
    return this.#module[name](
      ...names.map((parameter) => argumentFor(parameter, types.get(parameter) as CType)),
    );
  }

  /** Tests each function whose name fits. One that takes only `void*` is tested in each of `kinds`. */
  family(pattern: string, check: (trial: Trial) => void, kinds = "sdcz"): void {
    const fits = new RegExp(`^(${pattern})(_64)?$`);
    for (const name of Object.keys(this.#module).filter((key) => fits.test(key))) {
      const { parameters } = this.declared(name);
      const floating = parameters.flatMap(
        ({ type }) => kindOf(this.model, type)?.match(/[sdczh]/)?.[0] ?? [],
      );
      // Only its name says that `cherkEx` is complex, and a `double*` of an `x` function is not its type.
      const named = /^cherk/.test(name) ? "c" : /^x/.test(name) ? undefined : floating[0];
      const own = floating.find((kind) => /[cz]/.test(kind)) ?? named;
      const hasModes = parameters.some((parameter) => this.options.byPointerMode?.test(parameter.name));
      test(name, (context) =>
        unlessNewer(context, () => {
          for (const kind of own ?? kinds) {
            for (const onDevice of hasModes ? [false, true] : [false])
              check(new Trial(this, name, kind as Kind, onDevice));
          }
        }),
      );
    }
  }

  /** Tests that each `getX` gives what `setX` was given, by the pattern of X. */
  settings(values: Readonly<Record<string, unknown>>): void {
    for (const [setting, value] of Object.entries(values).filter(([key]) => `set${key}` in this.#module)) {
      test(`get${setting} gives what was set`, (context) =>
        unlessNewer(context, () => {
          const { handle } = this.options.start(false);
          const wanted = typeof value === "function" ? value() : value;
          this.#module[`set${setting}`](handle, wanted);
          expect(this.#module[`get${setting}`](handle)).toBe(wanted);
        }));
    }
  }
}

/** Skips a test that needs a function which the installed library is too old for. */
export function unlessNewer({ skip }: TestContext, body: () => void): void {
  try {
    body();
  } catch (error) {
    if (error instanceof driver.FunctionNotFoundError) skip(error.message);
    throw error;
  }
}

/**
 * The tests of one library. The last one fails unless each function has succeeded, is deprecated, is newer than the
 * installed library, or fits one of `excused`, whose reasons docs/hardware-coverage.md gives.
 */
export function describeLibrary(library: Library, excused: readonly string[], body: () => void): void {
  const module = noted<object>(library);
  const functions = declaredFunctions(major, library);
  const names = Object.keys(module).filter((name) => functions.has(plainName(name)));
  describeInstalled(library, names[0], () => {
    body();
    test("every function has run", () => {
      const ran = new Set(succeeded.map(({ cName }) => cName));
      const left = names.filter((name) => {
        const { cName, deprecated } = functions.get(plainName(name)) as Declared;
        return !ran.has(cName) && !deprecated && isInstalled(library, name);
      });
      expect(left.filter((name) => !new RegExp(`^(${excused.join("|")})$`).test(name)).join(" ")).toBe("");
    });
  });
}
