// A test suite loads the same code after each reset. With its translation, it gets back all that V8 has made of it.
import type { Linkage } from "../translate/linkage.ts";

/** In characters of PTX, each of which takes some tens of bytes once it is translated. */
const MOST_KEPT = 2 ** 20;

/** By their text. The least recently loaded comes first. */
const kept = new Map<string, Linkage>();
let keptLength = 0;

export function keptTranslation(text: string, checks: boolean): Linkage | undefined {
  const linkage = kept.get(text);
  return linkage?.checks === checks ? linkage : undefined;
}

/** Only for code with no variables in global memory, whose addresses would be written into it. */
export function keepTranslation(text: string, linkage: Linkage): void {
  if (text.length > MOST_KEPT) return;
  if (!kept.delete(text)) keptLength += text.length;
  kept.set(text, linkage);
  for (const oldest of kept.keys()) {
    if (keptLength <= MOST_KEPT) break;
    kept.delete(oldest);
    keptLength -= oldest.length;
  }
}
