// The array workloads, as a NumPy user writes them. workloads.py has their twins, with the same inputs.
import * as np from "cuda-node/array";
import { uniform, type Workload } from "./inputs.ts";

type Array = np.NDArray;

export const PROGRAMS: Record<string, Workload> = {
  black_scholes: (n = 2 ** 24) => [
    (spot, strike, years) => {
      const spread = years.sqrt().mul(0.3);
      const d1 = spot.div(strike).log().add(years.mul(0.065)).div(spread);
      const d2 = d1.sub(spread);
      const normal = (d: Array) => d.mul(Math.SQRT1_2).erf().mul(0.5).add(0.5);
      const present = strike.mul(years.mul(-0.02).exp());
      const call = spot.mul(normal(d1)).sub(present.mul(normal(d2)));
      return [call, call.sub(spot).add(present)];
    },
    [uniform(5, 30, n), uniform(1, 100, n), uniform(0.25, 10, n)],
  ],

  haversine: (n = 2 ** 24) => [
    (lat, lon) => {
      const across = lat.cos().mul(0.758).mul(lon.add(1.29).div(2).sin().pow(2));
      return lat.sub(0.71).div(2).sin().pow(2).add(across).sqrt().asin().mul(12742);
    },
    [uniform(-1.5, 1.5, n, "f64"), uniform(-3, 3, n, "f64")],
  ],

  softmax: () => [
    (x) => {
      const e = x.sub(x.max({ axis: -1, keepdims: true })).exp();
      return e.div(e.sum({ axis: -1, keepdims: true }));
    },
    [uniform(-4, 4, [32768, 1024])],
  ],

  layer_norm_gelu: () => [
    (x, gain, bias) => {
      const centred = x.sub(x.mean({ axis: -1, keepdims: true }));
      const deviation = centred.mul(centred).mean({ axis: -1, keepdims: true }).add(1e-5).sqrt();
      const y = centred.div(deviation).mul(gain).add(bias);
      return y.mul(0.5).mul(y.add(y.mul(0.044715).mul(y).mul(y)).mul(0.7978845608).tanh().add(1));
    },
    [uniform(-4, 4, [32768, 1024]), uniform(0, 1, 1024), uniform(0, 1, 1024)],
  ],

  heat: (n = 4096) => [
    (u) => {
      for (let i = 0; i < 10; i++) {
        const around = u
          .get(":-2", "1:-1")
          .add(u.get("2:", "1:-1"))
          .add(u.get("1:-1", ":-2"))
          .add(u.get("1:-1", "2:"));
        u.set("1:-1", "1:-1", u.get("1:-1", "1:-1").add(around).mul(0.2));
      }
      return u;
    },
    [uniform(0, 1, [n, n])],
  ],

  monte_carlo: (n = 2 ** 26) => {
    const generator = np.random.generator(1);
    return [
      () => {
        const [x, y] = [0, 1].map(() => generator.random(n, { dtype: "f32" }));
        return x.mul(x).add(y.mul(y)).lt(1).sum();
      },
      [],
    ];
  },

  nearest_centre: (n = 2 ** 19) => [
    (points, centres) =>
      points.get(":", null, ":").sub(centres.get(null)).pow(2).sum({ axis: -1 }).argmin({ axis: 1 }),
    [uniform(0, 1, [n, 16]), uniform(0, 1, [32, 16])],
  ],

  n_body: (n = 4096) => [
    (position, mass) => {
      const d = position.get(null).sub(position.get(":", null));
      const weight = mass.mul(d.mul(d).sum({ axis: -1 }).add(0.01).pow(-1.5));
      return d.mul(weight.get(":", ":", null)).sum({ axis: 1 });
    },
    [uniform(-1, 1, [n, 3]), uniform(0, 1, n)],
  ],

  standardise: () => [
    (table) => table.sub(table.mean({ axis: 0 })).div(table.std({ axis: 0 })),
    [uniform(0, 9, [2 ** 21, 32])],
  ],

  revenue: (n = 2 ** 25) => [
    (day, discount, quantity, price) => {
      const keep = day
        .ge(365)
        .bitwiseAnd(day.lt(730))
        .bitwiseAnd(discount.ge(0.05))
        .bitwiseAnd(discount.le(0.07))
        .bitwiseAnd(quantity.lt(24));
      return np.where(keep, price.mul(discount), 0).sum();
    },
    [uniform(0, 2500, n, "i32"), uniform(0, 0.1, n), uniform(1, 50, n, "i32"), uniform(1, 999, n)],
  ],

  small_adam: (n = 1024) => [
    (w, m, v, target) => {
      for (let i = 0; i < 20; i++) {
        const g = w.sub(target).mul(2);
        m = m.mul(0.9).add(g.mul(0.1));
        v = v.mul(0.999).add(g.mul(0.001).mul(g));
        w = w.sub(m.mul(0.01).div(v.sqrt().add(1e-8)));
      }
      return [w, m, v];
    },
    [0, 1, 2, 3].map(() => uniform(0, 1, n)),
  ],

  conjugate_gradient: (n = 2 ** 22) => [
    (b) => {
      let [x, r, p] = [b.mul(0), b, b];
      let old = r.mul(r).sum();
      for (let i = 0; i < 10; i++) {
        const ap = p.mul(2.5).sub(p.roll(1)).sub(p.roll(-1));
        const alpha = old.div(p.mul(ap).sum());
        [x, r] = [x.add(alpha.mul(p)), r.sub(alpha.mul(ap))];
        const next = r.mul(r).sum();
        [p, old] = [r.add(next.div(old).mul(p)), next];
      }
      return x;
    },
    [uniform(0, 1, n, "f64")],
  ],
};

const N = 2 ** 25;
const vector = (): Array[] => [uniform(0, 1, N)];
const matrix = (): Array[] => [uniform(0, 1, [8192, 4096])];

export const SINGLE_CALLS: Record<string, Workload> = {
  add: () => [(a, b) => a.add(b), [...vector(), ...vector()]],
  add_small: () => [(a) => a.add(a), [uniform(0, 1, 1000)]],
  sum: () => [(a) => a.sum(), vector()],
  sum_rows: () => [(a) => a.sum({ axis: 1 }), matrix()],
  sum_columns: () => [(a) => a.sum({ axis: 0 }), matrix()],
  argmax: () => [(a) => a.argmax(), vector()],
  cumulative_sum: () => [(a) => a.cumulativeSum(), vector()],
  sort: () => [(a) => np.sort(a), vector()],
  argsort: () => [(a) => a.argsort(), vector()],
  sort_rows: () => [(a) => np.sort(a), matrix()],
  top_100: () => [(a) => a.topk(100).values, vector()],
  bincount: () => [(a) => a.bincount(), [uniform(0, 256, N, "i32")]],
  filter: () => [(a) => a.filter(a.gt(0.5)), vector()],
  take: () => [(a, i) => a.get(i), [...vector(), uniform(0, N - 8, N, "i32")]],
  transpose: () => [(a) => a.T.ascontiguousarray(), matrix()],
};

/** Programs of the same sort with odd sizes, other layouts and other types, to show what tuning has missed. */
export const OTHERS: Record<string, Workload> = {
  odd_softmax_columns: () => [
    (x) => {
      const e = x.sub(x.max({ axis: 1, keepdims: true })).exp();
      return e.div(e.sum({ axis: 1, keepdims: true }));
    },
    [uniform(-4, 4, [61, 21, 25_013])],
  ],
  odd_rms_norm_half: () => [
    (x, gain) => {
      const wide = x.astype("f32");
      return wide
        .div(wide.mul(wide).mean({ axis: -1, keepdims: true }).add(1e-6).sqrt())
        .astype("f16")
        .mul(gain);
    },
    [uniform(-4, 4, [10_007, 3001], "f16"), uniform(0, 1, 3001, "f16")],
  ],
  odd_batch_norm: () => [
    (x) => {
      const centred = x.sub(x.mean({ axis: [0, 2, 3], keepdims: true }));
      return centred.div(
        centred
          .mul(centred)
          .mean({ axis: [0, 2, 3], keepdims: true })
          .add(1e-5)
          .sqrt(),
      );
    },
    [uniform(-4, 4, [100, 96, 55, 55])],
  ],
  odd_symmetrise: () => [(a) => a.add(a.T).mul(0.5), [uniform(0, 1, [5003, 5003])]],
  odd_grey: () => [
    (image, weights) => image.astype("f32").mul(weights).sum({ axis: -1 }).astype("u8"),
    [uniform(0, 256, [4321, 7681, 3], "u8"), uniform(0, 0.33, 3)],
  ],
  odd_life: () => [
    (grid) => {
      for (let i = 0; i < 4; i++) {
        const rows = grid.add(grid.roll(1, { axis: 0 })).add(grid.roll(-1, { axis: 0 }));
        const count = rows
          .add(rows.roll(1, { axis: 1 }))
          .add(rows.roll(-1, { axis: 1 }))
          .sub(grid);
        grid = count
          .eq(3)
          .bitwiseOr(grid.eq(1).bitwiseAnd(count.eq(2)))
          .astype("u8");
      }
      return grid;
    },
    [uniform(0, 2, [4099, 4097], "u8")],
  ],
  odd_pairwise: () => [
    (a, b) => a.get(":", null).sub(b).abs().sum({ axis: -1 }).min({ axis: 1 }),
    [uniform(0, 1, [2003, 50]), uniform(0, 1, [1999, 50])],
  ],
  odd_cross_entropy: () => [
    (logits, labels) => {
      const shifted = logits.sub(logits.max({ axis: 1, keepdims: true }));
      const logTotal = shifted.exp().sum({ axis: 1 }).log();
      return logTotal.sub(shifted.takeAlongAxis(labels.get(":", null), { axis: 1 }).get(":", 0)).mean();
    },
    [uniform(-4, 4, [701, 50_257]), uniform(0, 50_257, 701, "i64")],
  ],
};
