// What tsc must accept, and refuse. It is never run.
import { Device, type DeviceBuffer, pointer, type StridedView, struct } from "@cuda-node/core";
import {
  compileKernels,
  deviceFunction,
  kernel,
  type Memory,
  ndarray,
  type Thread,
} from "@cuda-node/kernels";

declare const floats: DeviceBuffer<"f32">;
declare const integers: DeviceBuffer<"i32">;
declare const view: StridedView<"f32">;
const Body = struct({ at: "f32x3", mass: "f32", id: "u64" });

const saxpy = kernel(["f32", pointer("f32", { const: true }), pointer("f32")], (t, a, x, y) => {
  y[t.index.x] = a * x[t.index.x] + x.subarray(1).length;
  // @ts-expect-error It is const.
  x[0] = 1;
  // @ts-expect-error So is a part of it.
  x.subarray(1)[0] = 1;
  // @ts-expect-error So it has no atomic that writes.
  t.atomicAdd(x, 0, 1);
  // @ts-expect-error A bigint is no f32.
  y[0] = 1n;
  // @ts-expect-error Memory is no array.
  y.map((v: number) => v);
  // @ts-expect-error There are three sides.
  t.index.w;
  // @ts-expect-error A thread's place is fixed.
  t.index.x = 0;
});

const ready = await saxpy.load(Device.get());
ready.launch({ threads: 1 }, 2, floats, floats);
ready.close();
// @ts-expect-error An argument is missing.
ready.launch({ threads: 1 }, 2, floats);
// @ts-expect-error The buffer has another type.
ready.launch({ threads: 1 }, 2, floats, integers);
// @ts-expect-error A buffer is no number.
ready.launch({ threads: 1 }, floats, floats, floats);
// @ts-expect-error The signature has one parameter.
kernel(["f32"], (_, a: number, b: number) => a + b);
// @ts-expect-error There is no such type.
kernel(["float"], () => {});

kernel(
  [pointer("i64"), pointer("bool"), pointer("c64"), pointer(Body), pointer("f16")],
  (t, big, flags, z, bodies, halves) => {
    const old: bigint = t.atomicAdd(big, 0, 1n) + t.i64(halves[0]) + bodies[0].id + t.atomicLoad(big, 0);
    const [re, im] = z[0];
    flags[0] = re > im && t.atomicCompareExchange(big, 0, old, 2n) === old;
    bodies[0].at[1] = t.atomicMax(halves, 0, re);
    bodies[1] = { ...bodies[0], mass: 1 };
    for (const body of bodies) halves[0] += body.mass;
    // @ts-expect-error The elements are bigints.
    t.atomicAdd(big, 0, 1);
    // @ts-expect-error There is no such field.
    bodies[0].weight = 1;
    // @ts-expect-error A field is missing.
    bodies[0] = { mass: 1 };
    // @ts-expect-error It has three lanes.
    bodies[0].at[3];
  },
);

kernel([pointer(Body, { const: true })], (_, bodies) => {
  // @ts-expect-error It is const.
  bodies[0].mass = 1;
});

const shaped = kernel([ndarray("f32", 2, { const: true }), ndarray("f32", 1)], (t, a, b) => {
  const [rows, columns] = a.shape;
  const tile = t.shared("f32", [4, 4]);
  tile.set(0, 0, a.get(rows - 1, columns - 1));
  b.set(0, t.atomicAdd(tile, [0, 0], t.shared("f32")[0] + t.local("u8", 2)[0]));
  // @ts-expect-error It has two axes.
  a.get(0);
  // @ts-expect-error It is const.
  a.set(0, 0, 1);
  // @ts-expect-error It has two axes.
  tile.set(0, 1);
  // @ts-expect-error It has two axes.
  t.atomicAdd(tile, [0], 1);
  // @ts-expect-error It has no [index].
  b[0];
  // @ts-expect-error Local memory needs a size.
  t.local("f32");
});
shaped.loadSync().launch({ threads: 1 }, view, floats);
// @ts-expect-error The buffer has another type.
shaped.loadSync().launch({ threads: 1 }, view, integers);

const total = deviceFunction((t: Thread, x: Memory<"f32">): number => {
  let sum = t.reduce(0);
  sum += t.shuffle(1, 0) + t.scan(x[0], Math.max, 0);
  const best = t.reduce({ value: x[0], at: t.lane }, (a, b) => (b.value > a.value ? b : a));
  const [low] = t.reduce([x[0], x[1]], (a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
  // A sum of booleans is a count.
  const place: number = t.scan(x[0] > 0) + t.reduce(x[0] > 0);
  const isAny: boolean = t.reduce(x[0] > 0, (a, b) => a || b);
  // @ts-expect-error The operator gives what it takes.
  t.reduce(x[0], (a, b) => a > b);
  return sum + best.at + low + place + Number(isAny);
});
// @ts-expect-error A helper keeps its type.
total(1, 2);

const module = await Device.get().load(await compileKernels({ saxpy, shaped }));
module.kernels.saxpy.launch({ threads: 1 }, 2, floats, floats);
// @ts-expect-error The buffer has another type.
module.kernels.saxpy.launch({ threads: 1 }, 2, floats, integers);
// @ts-expect-error There is no such kernel.
module.kernels.other;
