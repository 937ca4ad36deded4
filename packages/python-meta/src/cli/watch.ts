import { watchFile } from "node:fs";
import { resolve } from "node:path";
import { printError } from "./paint.ts";

const POLL_MS = 200;

/** Builds now and after each change, one build at a time. A build may add paths to watch. */
export function buildOnChange(
  files: readonly string[],
  build: (watch: (path: string) => void) => Promise<void>,
): void {
  const watched = new Set<string>();
  let building = Promise.resolve();
  let isDue = false;
  // Polling also sees a header that does not exist yet, and editors that save by renaming.
  const watch = (path: string): void => {
    if (watched.has(path)) return;
    watched.add(path);
    watchFile(path, { interval: POLL_MS }, (now, before) => now.mtimeMs + before.mtimeMs > 0 && rebuild());
  };
  const rebuild = (): void => {
    if (isDue) return;
    isDue = true;
    building = building.then(async () => {
      isDue = false;
      await build(watch).catch(printError);
      console.log("Watching for changes.");
    });
  };
  for (const file of files) watch(resolve(file));
  rebuild();
}
