import type { Context } from "../context.ts";
import { nearest } from "../nearest.ts";
import type { SearchKind } from "../types.ts";
import { lookUp, pieceNamed } from "./index.ts";
import { type Piece, wheelFor } from "./piece.ts";

/** What `cuda-node install` can add to the compiler. Each is the name of a library and of its headers. */
export const PRODUCTS = [
  "cublas",
  "cufft",
  "curand",
  "cusparse",
  "cusolver",
  "cupti",
  "nvtx",
  "nccl",
  "cufile",
] as const;

export type ProductName = (typeof PRODUCTS)[number];

/** One wheel of NVIDIA's. */
export interface Product {
  readonly name: ProductName;
  readonly wheel: string;
  /** What a whole copy holds on this platform. */
  readonly pieces: readonly (readonly [SearchKind, string])[];
}

/** The product whose wheel has a piece. */
export function productOf({ wheel }: Piece): ProductName | undefined {
  return PRODUCTS.find((name) => pieceNamed("library", name).wheel === wheel);
}

/** The products that hold these libraries, each after those that it loads. `all` names every one. */
export function productsFor(context: Context, names: readonly string[], major: number): Product[] {
  const isMade = (name: ProductName) => partsOf(context, name).length > 0;
  const chosen = new Set<ProductName>();
  const add = (product: ProductName): void => {
    for (const need of needsOf(product).map(productOf)) if (need && need !== product) add(need);
    chosen.add(product);
  };
  for (const name of names) {
    for (const product of name === "all" ? PRODUCTS.filter(isMade) : [productNamed(name)]) {
      if (!isMade(product)) {
        throw new RangeError(`NVIDIA does not make ${product} for ${context.platform}-${context.arch}.`);
      }
      add(product);
    }
  }
  return [...chosen].map((name) => ({
    name,
    wheel: wheelFor(pieceNamed("library", name), major),
    pieces: partsOf(context, name).map((piece) => [piece.kind, piece.name]),
  }));
}

function productNamed(name: string): ProductName {
  const piece = lookUp("library", name);
  const product = piece && productOf(piece);
  if (product) return product;
  const guess = piece ? "" : ` Did you mean "${nearest(name, [...PRODUCTS, "all"])}"?`;
  throw new RangeError(
    `${JSON.stringify(name)} is not a library that can be added.${guess} ` +
      `The names are ${PRODUCTS.join(", ")} and all. The compiler and the runtime need no name.`,
  );
}

function needsOf(name: ProductName): Piece[] {
  return (pieceNamed("library", name).needs ?? []).map((need) => pieceNamed("library", need));
}

function partsOf(context: Context, name: ProductName): Piece[] {
  const siblings = needsOf(name).filter((piece) => productOf(piece) === name);
  const parts = [pieceNamed("library", name), ...siblings, pieceNamed("headers", name)];
  return parts.filter((piece) => context.layout(piece));
}
