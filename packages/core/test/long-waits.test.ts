import { setTimeout as delay } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Device } from "../src/index.ts";
import { Forecast } from "../src/queue/forecast.ts";
import { Watcher } from "../src/queue/watcher.ts";
import { holdStream } from "./support/device.ts";

const gpu = Device.get();
const NEVER = Number.POSITIVE_INFINITY;

afterEach(() => vi.restoreAllMocks());

function forecastOf(...lengths) {
  const forecast = new Forecast();
  for (const length of lengths) forecast.note(length);
  return forecast;
}

describe("the forecast", () => {
  test("expects a wait to end about when any recent one did", () => {
    const forecast = forecastOf(16, 48);
    expect([5, 15, 16.9, 17, 47, 50].map((age) => forecast.quietFor(age))).toEqual([10, 0, 0, 29, 0, NEVER]);
  });

  test("keeps a rare length through many repeats of another, and only four in all", () => {
    expect(forecastOf(100, 16, 16.2, 15.9, 16.1, 16).quietFor(100)).toBe(0);
    expect(forecastOf(100, 10, 20, 30, 40).quietFor(100)).toBe(NEVER);
  });
});

describe("a long wait", () => {
  async function waitOf(stream, meanwhile) {
    const release = await holdStream(stream);
    const waiting = stream.synchronize();
    await meanwhile();
    release();
    await waiting;
  }

  test("polls again when an earlier one ended, and sleeps if it goes on", async () => {
    using stream = gpu.createStream();
    const notes = vi.spyOn(Forecast.prototype, "note");
    await waitOf(stream, () => delay(150));
    const [length] = notes.mock.lastCall;
    const looks = vi.spyOn(Forecast.prototype, "quietFor");
    await waitOf(stream, async () => {
      await vi.waitUntil(() => looks.mock.calls.some(([age]) => age > length), { timeout: 5000 });
      await vi.waitUntil(() => Watcher.pollingCount === 0);
      looks.mockClear();
      await delay(50);
      expect(looks).not.toHaveBeenCalled();
    });
  });

  test("ends before the time that was forecast, if its work does", async () => {
    using stream = gpu.createStream();
    vi.spyOn(Forecast.prototype, "quietFor").mockReturnValue(3_600_000);
    await waitOf(stream, () => delay(30));
    expect(stream.done).toBe(true);
  });
});
