import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { resolveWith } from "@cuda-node/native/internal";

/** Node's flags for running a script. A project that has tsx may use what Node's own stripping of types cannot run. */
export function loaderFor(script: string): string[] {
  if (!/\.[cm]?tsx?$/.test(script)) return [];
  const tsx = resolveWith(createRequire(resolve(script)), "tsx");
  if (tsx !== undefined) return ["--import", pathToFileURL(tsx).href];
  if (
    (process.features as { typescript?: unknown }).typescript ||
    /--(import|require|loader)/.test(process.env.NODE_OPTIONS ?? "")
  )
    return [];
  throw new Error(
    `Node ${process.versions.node} cannot run TypeScript by itself: npm install --save-dev tsx`,
  );
}
