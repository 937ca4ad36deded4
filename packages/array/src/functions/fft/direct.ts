// Fourier transforms in array code, for the emulator.
import { TYPES } from "@cuda-node/kernels/internal";
import type { NDArray } from "../../array/ndarray.ts";
import { cast } from "../../array/operands.ts";
import { complex } from "../../array/scalars.ts";
import { counting } from "../creation.ts";
import { exp, multiply, remainder } from "../elementwise.ts";
import { sum } from "../reductions.ts";
import { expandDims, moveaxis, reshape } from "../views.ts";

/** A longer transform is split into two shorter ones, if its length has a factor. */
const MOST_AT_ONCE = 32;

/** The `n`th root of unity to the power of each row's index times each column's. */
function rootsFor({ engine }: NDArray, rows: number, columns: number, n: number, sign: number): NDArray {
  const powers = remainder(multiply(counting(engine, [rows, 1]), counting(engine, [columns])), n);
  return exp(multiply(powers, complex(0, (sign * 2 * Math.PI) / n)));
}

function alongLast(x: NDArray, sign: number): NDArray {
  const [outer, n] = [x.shape.slice(0, -1), x.shape[x.ndim - 1]];
  let rows = n > MOST_AT_ONCE ? Math.floor(Math.sqrt(n)) : 1;
  while (n % rows !== 0) rows--;
  if (rows === 1) return sum(multiply(expandDims(x, -2), rootsFor(x, n, n, n, sign)), { axis: -1 });
  const down = alongLast(reshape(x, [...outer, rows, n / rows]).mT, sign).mT;
  return reshape(alongLast(multiply(down, rootsFor(x, rows, n / rows, n, sign)), sign).mT, x.shape);
}

/** The transform along an axis, in `c128` and not scaled. */
export function directly(subject: string, x: NDArray, axis: number, isInverse: boolean): NDArray {
  return moveaxis(alongLast(moveaxis(cast(subject, x, TYPES.c128), axis, -1), isInverse ? 1 : -1), -1, axis);
}
