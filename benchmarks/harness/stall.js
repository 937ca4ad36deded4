// Plain JavaScript, so that a new process can use it without a loader.

/**
 * The longest time, in seconds, for which `work` kept a 1 ms timer from running.
 * @param {() => Promise<unknown>} work
 */
export async function longestStall(work) {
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
}
