interface Span {
  readonly from: number;
  readonly to: number;
  readonly value: number;
}

/** Named properties of the ranges of one allocation, such as the advice given for managed memory. */
export class RangeMap {
  /** The spans of each property do not overlap. */
  readonly #properties = new Map<string, Span[]>();

  set(property: string, from: number, to: number, value: number | undefined): void {
    const outside = (this.#properties.get(property) ?? [])
      .flatMap((span) => [
        { ...span, to: Math.min(span.to, from) },
        { ...span, from: Math.max(span.from, to) },
      ])
      .filter((span) => span.from < span.to);
    this.#properties.set(property, value === undefined ? outside : [...outside, { from, to, value }]);
  }

  /** The value, if the whole range has the same one. */
  get(property: string, from: number, to: number): number | undefined {
    const inside = (this.#properties.get(property) ?? []).filter((span) => span.from < to && span.to > from);
    const covered = inside.reduce((sum, span) => sum + Math.min(span.to, to) - Math.max(span.from, from), 0);
    const value = inside[0]?.value;
    return covered === to - from && inside.every((span) => span.value === value) ? value : undefined;
  }
}
