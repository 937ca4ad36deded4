// Finds the five shops that took the most in December. In SQL:
//   SELECT shop, count(*), sum(price * quantity) AS takings FROM orders
//   WHERE day >= 335 AND NOT returned GROUP BY shop ORDER BY takings DESC LIMIT 5
import assert from "node:assert/strict";
import * as np from "cuda-node/array";
import { chooseDevice } from "./choose-device.ts";

const { emulated } = chooseDevice();
const rows = emulated ? 5000 : 20_000_000;

// Real columns would come from np.fromArrow or np.load.
const random = np.random.generator(1);
const shop = random.integers(0, 50, rows, { dtype: "i32" });
const day = random.integers(1, 366, rows, { dtype: "i16" });
const quantity = random.integers(1, 10, rows, { dtype: "u8" });
const cents = random.integers(100, 10_000, rows, { dtype: "i32" });
const returned = random.random(rows).lt(0.1);

const wanted = day.ge(335).logicalAnd(returned.logicalNot());
const shops = await np.groupBy(await shop.filter(wanted));
const takings = shops.sum(await cents.mul(quantity).filter(wanted));
const columns = np.stack([shops.keys, shops.count(), takings], { axis: 1 });
const best = await columns.get(takings.topk(5).indices).toArray({ ndim: 2 });
console.table(best.map(([shop, orders, cents]) => ({ shop, orders, takings: cents / 100 })));

const host = await Promise.all([shop, day, quantity, cents, returned].map((column) => column.read()));
const expected = Array.from({ length: 50 }, (_, id) => [id, 0, 0]);
for (let row = 0; row < rows; row++) {
  if (host[1][row] < 335 || host[4][row]) continue;
  const totals = expected[host[0][row]];
  totals[1]++;
  totals[2] += host[2][row] * host[3][row];
}
assert.deepEqual(best, expected.sort((a, b) => b[2] - a[2]).slice(0, 5));
console.log(`A loop over all ${rows.toLocaleString("en")} rows agrees.`);
