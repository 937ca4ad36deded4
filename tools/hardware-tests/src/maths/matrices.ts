// Small complex matrices in plain JavaScript, against which the maths libraries are checked.
import type { Complex } from "@cuda-node/native";

export type Entry = number | Complex;
/** A list of rows. */
export type Matrix = readonly (readonly Complex[])[];

export const N = 4;

export const complex = (entry: Entry): Complex => (typeof entry === "number" ? { x: entry, y: 0 } : entry);
export const conjugate = ({ x, y }: Complex): Complex => ({ x, y: -y });
const plus = (a: Complex, b: Complex): Complex => ({ x: a.x + b.x, y: a.y + b.y });
const times = (a: Complex, b: Complex): Complex => ({ x: a.x * b.x - a.y * b.y, y: a.x * b.y + a.y * b.x });

export function matrix(rows: number, columns: number, at: (row: number, column: number) => Entry): Matrix {
  return Array.from({ length: rows }, (_, i) => Array.from({ length: columns }, (_, j) => complex(at(i, j))));
}

export const map = (a: Matrix, at: (entry: Complex, row: number, column: number) => Entry): Matrix =>
  matrix(a.length, a[0].length, (i, j) => at(a[i][j], i, j));
export const vector = (...entries: Entry[]): Matrix => matrix(entries.length, 1, (i) => entries[i]);
export const transpose = (a: Matrix): Matrix => matrix(a[0].length, a.length, (i, j) => a[j][i]);
export const adjoint = (a: Matrix): Matrix => map(transpose(a), conjugate);
export const scale = (factor: Entry, a: Matrix): Matrix => map(a, (entry) => times(complex(factor), entry));
export const sum = (...terms: Matrix[]): Matrix =>
  terms.reduce((a, b) => map(a, (entry, i, j) => plus(entry, b[i][j])));
export const product = (...factors: Matrix[]): Matrix =>
  factors.reduce((a, b) =>
    matrix(a.length, b[0].length, (i, j) => a[i].map((entry, k) => times(entry, b[k][j])).reduce(plus)),
  );

export const lower = (a: Matrix): Matrix => map(a, (entry, i, j) => (i >= j ? entry : 0));
export const upper = (a: Matrix): Matrix => transpose(lower(transpose(a)));
export const diagonal = (v: Matrix): Matrix => matrix(v.length, v.length, (i, j) => (i === j ? v[i][0] : 0));
export const firstColumns = (a: Matrix, count: number): Matrix => a.map((row) => row.slice(0, count));
export const zeros = (rows = N, columns = N): Matrix => matrix(rows, columns, () => 0);
export const IDENTITY = matrix(N, N, (i, j) => Number(i === j));

/** The whole of a symmetric or Hermitian matrix, from its lower triangle. */
export const mirrored = (a: Matrix, hermitian: boolean): Matrix =>
  map(a, (entry, i, j) => {
    if (i === j) return hermitian ? entry.x : entry;
    return i > j ? entry : hermitian ? conjugate(a[j][i]) : a[j][i];
  });

/** The lower triangle, as BLAS packs it and as it stores a band. */
export const packed = (a: Matrix): Matrix => vector(...transpose(a).flatMap((column, j) => column.slice(j)));
export const banded = (a: Matrix): Matrix => map(a, (_, i, j) => a[i + j]?.[j] ?? 0);

/** Inputs that are exact in every type, and need no pivoting. */
export function samples(isComplex: boolean) {
  const small = (seed: number, columns = N): Matrix =>
    matrix(N, columns, (i, j) => ({
      x: (((seed + 5 * i + 3 * j + i * j) % 7) - 3.5) / 8,
      y: isComplex ? (((seed + 2 * i + 3 * j) % 5) - 2) / 8 : 0,
    }));
  const pivots = diagonal(vector(2, 3, 2.5, 4));
  const unitLower = map(lower(small(1)), (entry, i, j) => (i === j ? 1 : entry));
  const L = product(unitLower, pivots);
  const U = sum(
    pivots,
    map(small(2), (entry, i, j) => (i < j ? entry : 0)),
  );
  const unpivoted = (factor: Matrix): Matrix => sum(unitLower, scale(-1, IDENTITY), factor);
  return {
    /** A general matrix, and its LU factors as LAPACK stores them. */
    A: product(unitLower, U),
    LU: unpivoted(U),
    /** A positive definite one, and its Cholesky factor. */
    P: product(L, adjoint(L)),
    L,
    /** A symmetric one, and its LDLᵀ factors. */
    S: product(unitLower, pivots, transpose(unitLower)),
    LD: unpivoted(pivots),
    B: small(3),
    C: small(4),
    x: small(5, 1),
    y: small(6, 1),
  };
}
