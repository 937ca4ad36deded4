/** What the translator throws from wherever it is. The place is added on the way out. */
export class Refusal extends Error {}

/** The most characters in one function's text. */
export const MOST_CHARACTERS = 100_000;
