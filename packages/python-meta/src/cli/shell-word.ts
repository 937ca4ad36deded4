/** What would end a comment, or not show in one. */
const UNSEEN = /[\p{C}\p{Zl}\p{Zp}]/u;

/** A word as a POSIX shell reads it back, on one line. */
export function shellWord(word: string): string {
  if (/^(?!=)[\p{L}\p{M}\p{N}_@+=:,./-]+$/u.test(word)) return word;
  if (!UNSEEN.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;
  const characters = Array.from(word, (each) =>
    UNSEEN.test(each) || "'\\".includes(each) ? Array.from(Buffer.from(each), octal).join("") : each,
  );
  return `$'${characters.join("")}'`;
}
