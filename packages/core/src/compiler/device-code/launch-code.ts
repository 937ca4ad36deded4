// The twins' code, less what turns out not to compile.

/** What messages call it. */
export const LAUNCHES_FILE = "cuda-node-launches";

/** One line of that code, which can go if it does not compile. */
export interface Line {
  readonly text: string;
  /** The token of the host's code that it comes from. */
  readonly site?: number;
  /** The template that it is in, and that template's parameters as arguments. */
  readonly within?: { readonly name: string; readonly own: string };
  /** It goes when one of these has. */
  readonly needs: readonly Line[];
}

/** A run reports a broken template once, however many instances use it. So a line could cost a run for each. */
const MOST_RUNS = 4;

export class LaunchCode {
  readonly #lines: readonly Line[];
  readonly #dropped = new Set<Line>();
  /** For each line, the instances that skip it, and the run that showed each. */
  readonly #skipped = new Map<Line, Map<string, number>>();
  #run = 0;

  constructor(lines: readonly Line[]) {
    this.#lines = lines.some(({ site }) => site !== undefined) ? lines : [];
  }

  line(number: number): Line | undefined {
    return this.#lines[number - 1];
  }

  /** Takes a line out: only of the instance that `message` is about, if it names one. */
  drop(line: Line, message = ""): void {
    const instance = line.within && instanceIn(message, line.within.name);
    const skipped = this.#skipped.get(line) ?? new Map<string, number>();
    const isNew = instance !== undefined && (skipped.get(instance) ?? this.#run) === this.#run;
    if (isNew && new Set([...skipped.values(), this.#run]).size <= MOST_RUNS)
      this.#skipped.set(line, skipped.set(instance, this.#run));
    else this.#dropped.add(line);
  }

  /** After the last `drop` for a run. */
  settle(): void {
    this.#run++;
    for (let size = -1; size !== this.#dropped.size; ) {
      size = this.#dropped.size;
      for (const line of this.#lines)
        if (line.needs.some((each) => this.#dropped.has(each))) this.#dropped.add(line);
    }
  }

  get text(): string {
    return this.#lines.map((line) => (this.#dropped.has(line) ? "" : this.#guarded(line))).join("\n");
  }

  #guarded(line: Line): string {
    const { name, own } = line.within ?? {};
    const skipped = [...(this.#skipped.get(line)?.keys() ?? [])];
    const tests = skipped.map((each) => `&${name}<${own}> != &${name}<${each}>`);
    return tests.length === 0 ? line.text : `if constexpr (${tests.join(" && ")}) ${line.text}`;
  }
}

/** `float, 1, 2` from `instantiation of "void name<T,N...>() [with T=float, N=<1, 2>]"`. */
function instanceIn(message: string, name: string): string | undefined {
  return new RegExp(`\\b${name}\\b.*? \\[with (.*)\\]"`)
    .exec(message)?.[1]
    .replaceAll("<unnamed>::", "")
    .split(/(?:^|, )(?:\w+|<unnamed>)=/)
    .flatMap((value) => value.replace(/^<(.*)>$/, "$1") || [])
    .join(", ");
}
