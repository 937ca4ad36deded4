import {
  type CType,
  isArray,
  isPointer,
  isRecord,
  type Model,
  resolve,
  spell,
} from "@cuda-node/generator/src/model.ts";

/** The way from a call's arguments to a value in JavaScript: a parameter's name, then keys. */
export type Path = readonly (string | number)[];

interface Site {
  readonly expression: string;
  readonly type: CType;
  /** The memory that it lies in, and how far. Members of a union share these. */
  readonly base: string;
  readonly offset: number;
  readonly path: Path;
}

/** A C expression for one value. It goes by names, so only the compiler decides where the value lies. */
export class Place {
  readonly #model: Model;
  readonly #site: Site;
  readonly #neighbours: readonly Place[];

  private constructor(model: Model, site: Site, neighbours: readonly Place[] = []) {
    this.#model = model;
    this.#site = site;
    this.#neighbours = neighbours;
  }

  /** Places that can reach each other through `neighbour`. */
  static group(model: Model, sites: readonly Site[]): Place[] {
    const places: Place[] = [];
    places.push(...sites.map((site) => new Place(model, site, places)));
    return places;
  }

  get path(): Path {
    return this.#site.path;
  }

  get key(): string {
    return `${this.#site.base}+${this.#site.offset}`;
  }

  get type(): CType {
    return resolve(this.#model, this.#site.type);
  }

  toString(): string {
    return this.#site.expression;
  }

  neighbour(distance: number): Place {
    const found = this.#neighbours.find((other) => other.#site.offset === this.#site.offset + distance);
    if (!found) throw new Error(`Nothing lies ${distance} bytes from ${this}.`);
    return found;
  }

  /** A field by its name, or a hidden one by its offset. */
  field(name: string | null, offset: number): Place {
    const fields = Place.group(this.#model, this.#fieldSites(this.type, this.#site.offset));
    const found = fields.find((field) =>
      name === null ? field.#site.offset === this.#site.offset + offset : field.path.at(-1) === name,
    );
    if (!found) throw new Error(`${this} has no field ${name ?? `at ${offset}`}.`);
    return found;
  }

  /** What a pointer leads to. A struct or array parameter stands for itself. */
  target(otherwise?: CType): Place {
    if (!isPointer(this.type)) return this;
    if (this.type.pointer !== "void") return this.#within(`(*${this})`, this.type.pointer, this.path);
    const bytes = this.#within(`(*(char *)${this})`, "char", this.path);
    return otherwise ? bytes.as(otherwise) : bytes;
  }

  item(index: number): Place {
    const { type } = this;
    if (!isArray(type) && !isPointer(type)) throw new Error(`${this} is not an array.`);
    return this.#within(`${this}[${index}]`, isArray(type) ? type.array : type.pointer, [
      ...this.path,
      index,
    ]);
  }

  /** The same memory as another type, for what C declares as `void`. */
  as(type: CType): Place {
    const expression = `(*(__typeof__(${spell(type)}) *)&${this})`;
    return new Place(this.#model, { ...this.#site, expression, type });
  }

  /** A variable of the probe's own. */
  variable(name: string, type: CType): Place {
    return this.#within(name, type, []);
  }

  #within(expression: string, type: CType, path: Path): Place {
    return new Place(this.#model, { expression, type, base: expression, offset: 0, path });
  }

  #fieldSites(record: CType, start: number): Site[] {
    if (!isRecord(record)) throw new Error(`${this} is not a struct.`);
    return record.fields.flatMap(({ name, type, offset }) =>
      name === ""
        ? this.#fieldSites(type, start + offset)
        : {
            ...this.#site,
            expression: `${this}.${name}`,
            type,
            offset: start + offset,
            path: [...this.path, name],
          },
    );
  }
}
