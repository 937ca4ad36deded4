// What is remembered of each piece of memory: its last write, and two of the reads since.

/** The fields of a record, and where a cell's three records start. A time of 0 means that there is none. */
export const TIME = 0;
export const WHO = 1;
export const TAG = 2;
export const WRITE = 0;
export const FIRST_READ = 3;
export const LAST_READ = 6;
export const CELL = 9;

export const PAGE_BITS = 10;
export const PAGE_BYTES = 1 << PAGE_BITS;
const WIDEST_CELL = 16;
/** A launch forgets its oldest pages of global memory past this many cells, which take 36 MiB. */
const MOST_CELLS = 2 ** 20;

/** A cell covers `1 << shift` bytes, as many as the narrowest access to its page. */
export interface Page {
  shift: number;
  cells: Int32Array;
  readonly shadow: Shadow;
  readonly index: number;
}

/** Cells that are no longer in use, by their shift. Clearing them is much quicker than making new ones. */
const spares: Int32Array[][] = [[], [], [], [], []];
let spareCells = 0;
/** Likewise the empty tables of pages of the last launches. */
let spareTables: (Page | undefined)[][] = [];
const MOST_SPARE_TABLES = 8;

/** The pages that one launch has in use, oldest first. */
export class PageStore {
  readonly #pages: Page[] = [];
  readonly #tables: (Page | undefined)[][] = [];
  readonly #most: number;
  #cells = 0;

  constructor(forgets: boolean) {
    this.#most = forgets ? MOST_CELLS : Number.POSITIVE_INFINITY;
  }

  newTable(length: number): (Page | undefined)[] {
    const spare = spareTables.findIndex((table) => table.length === length);
    const table = spare < 0 ? new Array(length).fill(undefined) : spareTables.splice(spare, 1)[0];
    this.#tables.push(table);
    return table;
  }

  add(shadow: Shadow, index: number, shift: number): Page {
    if (this.#cells >= this.#most) this.#release(this.#pages.length >> 3);
    const page = { shift, cells: this.#take(shift), shadow, index };
    this.#pages.push(page);
    return page;
  }

  /** Splits each of the page's cells into narrower ones. */
  refine(page: Page, shift: number): void {
    const cells = this.#take(shift);
    for (let at = 0; at < cells.length; at++) {
      cells[at] = page.cells[(((at / CELL) | 0) >> (page.shift - shift)) * CELL + (at % CELL)];
    }
    this.#give(page);
    page.shift = shift;
    page.cells = cells;
  }

  end(): void {
    this.#release(this.#pages.length);
    spareTables = [...this.#tables.splice(0), ...spareTables].slice(0, MOST_SPARE_TABLES);
  }

  #release(count: number): void {
    for (const page of this.#pages.splice(0, count)) {
      page.shadow.pages[page.index] = undefined;
      this.#give(page);
    }
  }

  #take(shift: number): Int32Array {
    const count = PAGE_BYTES >> shift;
    const spare = spares[shift].pop();
    this.#cells += count;
    if (spare) spareCells -= count;
    return spare?.fill(0) ?? new Int32Array(count * CELL);
  }

  #give({ shift, cells }: Page): void {
    const count = PAGE_BYTES >> shift;
    this.#cells -= count;
    if (spareCells + count > MOST_CELLS) return;
    spareCells += count;
    spares[shift].push(cells);
  }
}

/** The records of a block's shared memory, or of a stretch of an allocation. */
export class Shadow {
  readonly pages: (Page | undefined)[];
  readonly isShared: boolean;
  /** Names an offset in it, for messages. */
  readonly describe: (offset: number) => string;
  readonly #store: PageStore;

  constructor(store: PageStore, size: number, isShared: boolean, describe: Shadow["describe"]) {
    this.pages = store.newTable(Math.ceil(size / PAGE_BYTES));
    this.isShared = isShared;
    this.describe = describe;
    this.#store = store;
  }

  /** The page of an access, with cells that are no wider than it. */
  pageFor(offset: number, bytes: number): Page {
    const index = offset >> PAGE_BITS;
    const shift = 31 - Math.clz32(Math.min(bytes, WIDEST_CELL));
    const page = this.pages[index] ?? this.#store.add(this, index, shift);
    this.pages[index] = page;
    if (page.shift > shift) this.#store.refine(page, shift);
    return page;
  }
}
