import { fs, path } from "./builtins.ts";
import { type Layout, MAJORS, type Piece } from "./catalogue/piece.ts";
import { Disk } from "./disk.ts";
import { nearest } from "./nearest.ts";
import { hasCuda, spell } from "./target.ts";
import type { PassedOver, SearchOptions } from "./types.ts";

export interface Mistake extends PassedOver {
  readonly fix: string;
}

/** One call's checked options, and what it has read from disk. */
export class Context {
  readonly major: number | undefined;
  readonly roots: readonly string[];
  readonly platform: NodeJS.Platform;
  readonly arch: NodeJS.Architecture;
  readonly disk: Disk;
  /** The folder that holds Linux's `usr`, `etc` and `opt`. */
  readonly systemRoot: string;
  /** What was passed over because someone set it up wrongly, by path. */
  readonly mistakes = new Map<string, Mistake>();
  /** For each library, a file that has its name and is another version. */
  readonly mislabelled = new Map<string, string>();
  readonly #env: NonNullable<SearchOptions["env"]>;
  #maps: string | undefined;

  constructor(options: SearchOptions = {}, systemRoot = "/", moreOptions: readonly string[] = []) {
    checkOptions(options, [...OPTIONS, ...moreOptions]);
    this.major = options.major;
    this.roots = options.roots ?? [];
    this.platform = options.platform ?? process.platform;
    this.arch = options.arch ?? process.arch;
    this.disk = new Disk(this.windows);
    this.systemRoot = systemRoot;
    this.#env = options.env ?? process.env;
  }

  get windows(): boolean {
    return this.platform === "win32";
  }

  /** Whether the files sought are ones that this process could load. */
  get native(): boolean {
    return this.platform === process.platform && this.arch === process.arch;
  }

  /** Linux's list of the files mapped into this process. */
  get maps(): string {
    this.#maps ??= fs.existsSync("/proc/self/maps") ? fs.readFileSync("/proc/self/maps", "utf8") : "";
    return this.#maps;
  }

  /** An empty variable counts as unset. Windows ignores the case of names, and keeps a value's quotes. */
  variable(name: string): string | undefined {
    if (!this.windows) return this.#env[name] || undefined;
    const key = Object.keys(this.#env).find((each) => each.toLowerCase() === name.toLowerCase());
    return this.#env[key ?? name]?.replaceAll('"', "").trim() || undefined;
  }

  /** The folders in a variable such as `PATH`, less those that depend on the working directory. */
  folders(name: string): string[] {
    const entries = this.variable(name)?.split(path.delimiter) ?? [];
    return entries.filter((entry) => path.isAbsolute(entry)).map((entry) => path.resolve(entry));
  }

  noteMistake(path: string, reason: string, fix: string): void {
    this.disk.passedOver.set(path, reason);
    this.mistakes.set(path, { path, reason, fix });
  }

  /** Undefined when the piece is not made for this target. */
  layout(piece: Piece): Layout | undefined {
    const layout = hasCuda(this.platform, this.arch) ? piece[this.platform] : undefined;
    return layout?.only && layout.only !== this.arch ? undefined : layout;
  }

  /** The existing paths under `root` that the catalogue's patterns stand for. */
  expand(root: string, patterns: readonly string[]): string[] {
    return patterns
      .flatMap((pattern) => spell(pattern, this.arch))
      .flatMap((each) => this.disk.glob(root, each));
  }
}

const OPTIONS = ["major", "roots", "env", "platform", "arch"];

function checkOptions(options: SearchOptions, known: readonly string[]): void {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError(`The options must be an object, such as { major: 13 }, got ${show(options)}.`);
  }
  for (const key of Object.keys(options)) {
    if (!known.includes(key)) {
      throw new TypeError(`Unknown option "${key}". Did you mean "${nearest(key, known)}"?`);
    }
  }
  const { major, roots = [], env = {}, platform, arch }: SearchOptions = options;
  checkChoice("major", major, MAJORS);
  checkChoice("platform", platform, ["linux", "win32", "darwin", process.platform]);
  checkChoice("arch", arch, ["x64", "arm64", process.arch]);
  if (!Array.isArray(roots) || !roots.every((root) => typeof root === "string" && root !== "")) {
    throw new TypeError(`roots must be an array of folder paths, got ${show(roots)}.`);
  }
  if (typeof env !== "object" || env === null) {
    throw new TypeError(`env must be an object of variables, got ${show(env)}.`);
  }
}

export function checkChoice(option: string, value: unknown, choices: readonly unknown[]): void {
  if (value === undefined || choices.includes(value)) return;
  const Misuse = typeof value === typeof choices[0] ? RangeError : TypeError;
  throw new Misuse(`${option} must be ${[...new Set(choices)].map(show).join(" or ")}, got ${show(value)}.`);
}

export function show(value: unknown): string {
  return process.getBuiltinModule("node:util").inspect(value);
}
