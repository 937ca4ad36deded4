// A promise that is already resolved gives timers and I/O no turn, so a tight `await` loop would starve them.

const TURN_MS = 2;

let turnEnds = 0;
const slices: (() => void)[] = [];

function startTurn(resume: () => void): void {
  turnEnds = performance.now() + TURN_MS;
  resume();
}

/** Whether core has had this turn of the event loop for long enough. */
export function isTurnOver(): boolean {
  return performance.now() >= turnEnds;
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(startTurn, resolve));
}

/** Waits for the right to block for one slice of a copy. However many copies run, a turn has one slice. */
export function nextSlice(): Promise<void> {
  return new Promise((resolve) => {
    if (slices.push(resolve) === 1) setImmediate(grantSlice);
  });
}

function grantSlice(): void {
  const resume = slices.shift() as () => void;
  if (slices.length > 0) setImmediate(grantSlice);
  startTurn(resume);
}
