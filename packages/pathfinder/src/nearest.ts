/** The choice that the fewest edits turn `word` into, ignoring letter case. */
export function nearest(word: string, choices: readonly string[]): string {
  const start = word.slice(0, 64).toLowerCase();
  const distances = choices.map((choice) => distance(start, choice.toLowerCase()));
  return choices[distances.indexOf(Math.min(...distances))];
}

/** Swapping two neighbours counts as one edit, since it is the commonest slip. */
function distance(a: string, b: string): number {
  const rows = Array.from({ length: a.length + 1 }, (_, i) =>
    Array.from({ length: b.length + 1 }, (_, j) => i + j),
  );
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      const replaced = rows[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      rows[i][j] = Math.min(
        replaced,
        rows[i - 1][j] + 1,
        rows[i][j - 1] + 1,
        swapped ? rows[i - 2][j - 2] + 1 : Infinity,
      );
    }
  }
  return rows[a.length][b.length];
}
