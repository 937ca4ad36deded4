// The device code of one translation unit, as a unit that NVRTC takes.
import { tokensOf, withoutComments } from "../../signature/source-scan.ts";
import type { Unit } from "../includes.ts";
import type { Lines } from "./conditions.ts";
import { type Declaration, declarationsOf } from "./declarations.ts";
import { LIBRARY_MARK } from "./host-unit.ts";
import { LAUNCHES_FILE, LaunchCode } from "./launch-code.ts";
import { Launches } from "./launches.ts";
import { Selection } from "./selection.ts";
import { Sides } from "./sides.ts";
import {
  type StandardLibrary,
  standardLibraryFor,
  withHostIntegers,
  withStandardPower,
} from "./standard-library.ts";
import type { Span, Tokens } from "./tokens.ts";

/** The twins' unused variables, their `if constexpr` before C++17, and their recursion. */
const QUIET =
  "#pragma nv_diag_suppress 1222\n#pragma nv_diag_suppress 177, 550, 549, 174, 2912, 1215, 1444, 68, 69, 186, 39, 179";

const BY_THEIR_NAMES: readonly (readonly [string, RegExp])[] = [
  ["cuda_fp16.h", /^(__)?half2?$/],
  ["cuda_bf16.h", /^(__)?nv_bfloat162?$/],
  ["cuda_fp8.h", /^__nv_fp8/],
  ["cuComplex.h", /^cu(Float|Double)?Complex$/],
  ["math_constants.h", /^CUDART_(PI|INF|NAN)(_F)?$/],
  [
    "cuda_device_runtime_api.h",
    /^cuda(Stream|Event|Device|Get|Peek|Mem|Malloc|Free|Graph|Grid|Trigger|Launch|Func|Occupancy|Runtime)\w*$(?<!_t)/,
  ],
  ["cooperative_groups.h", /^cooperative_groups$/],
];

export class Extract {
  readonly sides: Sides;
  readonly selection: Selection;
  readonly launches: LaunchCode;
  /** Without a host, all of the code is for the device, and a mistake anywhere in it is one. */
  readonly keepsAll: boolean;
  readonly #tokens: Tokens;
  readonly #seeds: readonly string[];
  #kept: ReadonlySet<Declaration> | undefined;

  /** `seeds` are the names that `instantiate` uses. */
  constructor(
    tokens: Tokens,
    options: { readonly relocatable: boolean; readonly defaultDevice: boolean },
    seeds: readonly string[],
    lacksHeaders: boolean,
  ) {
    this.#tokens = tokens;
    this.#seeds = seeds;
    this.sides = new Sides(tokens, declarationsOf(tokens), options.defaultDevice);
    this.selection = new Selection(tokens, this.sides, options.relocatable);
    this.keepsAll = !this.sides.hasHostCode && !lacksHeaders;
    this.launches = new LaunchCode(new Launches(tokens, this.sides).lines);
  }

  /** The declarations at namespace scope that are compiled. */
  get kept(): ReadonlySet<Declaration> {
    this.#kept ??= this.keepsAll
      ? new Set(this.sides.all.filter(({ owner }) => !owner))
      : this.selection.reach(this.#otherWords());
    return this.#kept;
  }

  /** After declarations are spoilt, or launches dropped. */
  update(): void {
    this.launches.settle();
    this.#kept = undefined;
  }

  #otherWords(): string[] {
    return this.#seeds.concat(tokensOf(this.launches.text));
  }

  #spans(): Span[] {
    return [...this.kept].flatMap((each) => this.selection.spansOf(each));
  }

  library(): StandardLibrary {
    const words = [...this.#spans().flatMap((span) => this.#tokens.slice(span)), ...this.#otherWords()];
    return standardLibraryFor(words, { named: (name) => this.sides.named(name), kept: this.kept });
  }

  /** The toolkit's headers that the code uses without including them, as a header that is left out would have. */
  likelyIncludes(): string[] {
    const words = new Set(this.#spans().flatMap((span) => this.#tokens.slice(span)));
    const undeclared = [...words].filter((word) => !this.sides.byName.has(word));
    const runs = [...this.#tokens.toolkit.values()];
    const isIncluded = (header: string): boolean => runs.some((run) => run.includes(`${header}"`));
    return BY_THEIR_NAMES.flatMap(([header, names]) =>
      undeclared.some((word) => names.test(word)) && !isIncluded(header) ? header : [],
    );
  }

  /** Where the kept code is in the user's files. */
  lines(): Lines[] {
    const { files, lines } = this.#tokens;
    const runs: { -readonly [Key in keyof Lines]: Lines[Key] }[] = [];
    for (const { start, end } of this.#spans()) {
      const open = new Map<string, (typeof runs)[number]>();
      for (let at = start; at < end; at++) {
        const run = open.get(files[at]);
        if (run) run.last = Math.max(run.last, lines[at]);
        else open.set(files[at], { file: files[at], first: lines[at], last: lines[at] });
      }
      runs.push(...open.values());
    }
    return runs;
  }

  types(): Set<string> {
    return new Set([...this.kept].flatMap(({ kind, names }) => (kind === "class" ? names : [])));
  }

  /** `settled` are the options' macros, which have been expanded already. */
  unit(original: Unit, settled: ReadonlySet<string>): Unit {
    const code = this.selection.write(this.kept);
    const text = [
      ...Array.from(settled, (name) => (name.startsWith("__") ? "" : `#undef ${name}`)),
      // What only the host used is now unused.
      this.keepsAll ? "" : "#pragma nv_diag_suppress 177, 550",
      (this.sides.named("pow").length > 0 ? code : withStandardPower(code)).replace(
        LIBRARY_MARK,
        () => this.library().text,
      ),
      QUIET,
      `#line 1 "${LAUNCHES_FILE}"`,
      this.launches.text,
      "",
    ];
    return {
      ...original,
      text: text.join("\n"),
      headers: new Map(Array.from(this.#tokens.toolkit, ([name, run]) => [name, withHostIntegers(run)])),
      codes: [withoutComments(code.replace(/^#.*/gm, ""))],
      files: [],
      preInclude: [],
      hasComputedInclude: false,
    };
  }
}
