/** A program can make up names without end, such as one for each step of a loop. */
export const MOST_NAMES = 4096;
const OTHERS = "(others)";

/** Totals by name, in bounded memory. */
export class Tally<Totals> {
  readonly #totals = new Map<string, Totals>();
  readonly #create: (name: string) => Totals;

  constructor(create: (name: string) => Totals) {
    this.#create = create;
  }

  of(name: string): Totals {
    const known = this.#totals.get(name);
    if (known !== undefined) return known;
    if (this.#totals.size >= MOST_NAMES && name !== OTHERS) return this.of(OTHERS);
    const totals = this.#create(name);
    this.#totals.set(name, totals);
    return totals;
  }

  list(): Totals[] {
    return [...this.#totals.values()];
  }
}

/** Counts something by the line behind it, where that was read. */
export class LineCount {
  count = 0;
  readonly #lines = new Tally((line) => ({ line, count: 0 }));

  get commonest(): string | undefined {
    return this.#lines.list().sort((a, b) => b.count - a.count)[0]?.line;
  }

  add(line: string | undefined): void {
    this.count++;
    if (line) this.#lines.of(line).count++;
  }
}
