import type { Loop } from "./case.ts";

/** A loop that reports the longest time for which `work` kept a 1 ms timer from running. */
export function longestStall(work: () => Promise<unknown>): Loop {
  return async () => {
    let last = performance.now();
    let longest = 0;
    const tick = () => {
      const now = performance.now();
      longest = Math.max(longest, now - last);
      last = now;
    };
    const timer = setInterval(tick, 1);
    await work().finally(() => clearInterval(timer));
    tick();
    return longest / 1e3;
  };
}
