// Reads einsum's subscripts.
import { checkString, describe } from "@cuda-node/core/extend";
import { countTo, formatShape } from "../../array/shapes.ts";

/** A label for each axis: its letter, or for those of `...` a number, counted from the last. */
export interface Subscripts {
  readonly inputs: readonly (readonly string[])[];
  readonly output: readonly string[];
  readonly sizes: ReadonlyMap<string, number>;
}

const TERM = /^([a-zA-Z]*)(?:(\.\.\.)([a-zA-Z]*))?$/;

function unnamed(count: number): string[] {
  return countTo(count).map((axis) => `${count - axis}`);
}

function isLetter(label: string): boolean {
  return Number.isNaN(Number(label));
}

const MOST_KEPT = 256;
const kept = new Map<string, Subscripts>();

export function readSubscripts(given: unknown, shapes: readonly (readonly number[])[]): Subscripts {
  const text = checkString("einsum: subscripts", given);
  const key = `${shapes.join(";")} ${text}`;
  let found = kept.get(key);
  if (found === undefined) {
    found = parse(text, shapes);
    if (kept.size >= MOST_KEPT) kept.clear();
    kept.set(key, found);
  }
  return found;
}

function parse(text: string, shapes: readonly (readonly number[])[]): Subscripts {
  const refuse = (reason: string): RangeError => new RangeError(`einsum: in ${describe(text)}, ${reason}.`);
  const partsOf = (term: string): [before: string, hasDots: boolean, after: string] => {
    const parts = TERM.exec(term);
    if (parts === null) throw refuse(`${describe(term)} is not letters with at most one "..."`);
    return [parts[1], parts[2] !== undefined, parts[3] ?? ""];
  };
  const [left, right, more] = text.replaceAll(" ", "").split("->");
  if (more !== undefined) throw refuse('"->" comes twice');
  const terms = left.split(",");
  if (terms.length !== shapes.length)
    throw refuse(`there are terms for ${terms.length} arrays, but ${shapes.length} were given`);

  const sizes = new Map<string, number>();
  const inputs = terms.map((term, index) => {
    const shape = shapes[index];
    const [before, hasDots, after] = partsOf(term);
    const rest = shape.length - before.length - after.length;
    if (rest < 0 || (rest > 0 && !hasDots))
      throw refuse(`${describe(term)} does not fit the shape ${formatShape(shape)}`);
    const labels = [...before, ...unnamed(rest), ...after];
    labels.forEach((label, axis) => {
      const [size, known] = [shape[axis], sizes.get(label) ?? 1];
      const own = shape[labels.indexOf(label)];
      // A size of 1 is broadcast against other arrays, but a diagonal must be square.
      if (size !== own || (size !== known && size !== 1 && known !== 1))
        throw refuse(
          `${isLetter(label) ? label : 'an axis of "..."'} has the sizes ${size === own ? known : own} and ${size}`,
        );
      sizes.set(label, size === 1 ? known : size);
    });
    return labels;
  });

  const all = inputs.flat();
  const dots = unnamed([...sizes.keys()].filter((label) => !isLetter(label)).length);
  if (right === undefined) {
    const single = all.filter((label) => isLetter(label) && all.indexOf(label) === all.lastIndexOf(label));
    return { inputs, output: [...dots, ...single.sort()], sizes };
  }
  const [before, hasDots, after] = partsOf(right);
  if (dots.length > 0 && !hasDots) throw refuse('the result needs "..." too');
  const output = [...before, ...dots, ...after];
  for (const [axis, label] of output.entries()) {
    if (!sizes.has(label)) throw refuse(`no input has the result's ${label}`);
    if (output.indexOf(label) < axis) throw refuse(`the result has ${label} twice`);
  }
  return { inputs, output, sizes };
}
