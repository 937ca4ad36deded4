import { expect, test } from "vitest";
import { Launches } from "../src/record/launches.ts";

const callAt = (time, more) => ({
  name: "call",
  correlationId: time,
  thread: 0,
  parentId: 0,
  start: time,
  end: time,
  ...more,
});

test("a kernel takes one call, and none if its own was lost", () => {
  const launches = new Launches();
  for (const [name, start] of Object.entries({ first: 10, lost: 20, last: 30 }))
    launches.submit({ kind: "kernel", name }, start);
  const times = [5, 11, 15, 31, 35];
  launches.add(times.map((time) => callAt(time)));
  const names = times.map((time) => launches.take(time).request?.name);
  expect(names).toEqual([undefined, "first", undefined, "last", undefined]);
});

test("the calls of a thread belong to the submission that started it, however many they are", () => {
  const launches = new Launches();
  const start = performance.now();
  launches.submit({ kind: "enqueue", name: "solver" }, start);
  launches.add([callAt(start, { name: "", correlationId: 2 ** 33 })]);
  for (let first = 0; first < 300_000; first += 50_000)
    launches.add(
      Array.from({ length: 50_000 }, (_, i) => callAt(first + i, { thread: 1, parentId: 2 ** 33 })),
    );
  launches.add([callAt(1e6, { thread: 2 })]);
  expect([299_999, 1e6].map((id) => launches.take(id).request?.name)).toEqual(["solver", undefined]);
});
