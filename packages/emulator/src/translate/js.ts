declare const trusted: unique symbol;

/**
 * A piece of generated JavaScript. Only `js` makes one, from the translator's own literals, numbers and other
 * pieces, so the compiler rejects any attempt to put text from the PTX into it.
 */
export type Js = string & { readonly [trusted]: true };

/** A list is joined with commas. */
export function js(literals: TemplateStringsArray, ...parts: readonly (Js | number | readonly Js[])[]): Js {
  let text = literals[0];
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index];
    text += (typeof part === "number" && part < 0 ? `(${part})` : part) + literals[index + 1];
  }
  return text as Js;
}

export function lines(pieces: readonly Js[]): Js {
  return pieces.join("\n") as Js;
}

export const ZERO = js`0`;

/** A value as 32-bit words, low first. Each is an expression that can be an operand as it stands. */
export type Words = readonly Js[];
