import { expect, test } from "vitest";
import { Sampler } from "../src/record/sampler.ts";

/** How many lines are read in a second of rounds, whose calls follow those gaps in milliseconds. */
function readings(gaps) {
  const sampler = new Sampler(false);
  let [now, calls, read] = [performance.now(), 0, 0];
  for (const end = now + 1000; now < end; calls++) {
    now += gaps[calls % gaps.length];
    if (sampler.lineFor("bump", now) !== undefined) read++;
  }
  return { calls, read };
}

test("a tight loop that shows no new line is read seldom, but to its end", () => {
  const { read } = readings([0.005]);
  expect(read).toBeGreaterThan(256 + 100);
  expect(read).toBeLessThan(256 + 150);
});

test("a loop that pauses for a millisecond for each call has every line read", () => {
  const { calls, read } = readings([0.005, 0.005, 3.5]);
  expect(read).toBe(calls);
});
