import { type Fetch, fetched, Given, given, sample } from "../../machine/textures/sample.ts";
import { Outside, reachSurface } from "../../machine/textures/surface.ts";
import type { Operand } from "../../ptx/syntax.ts";
import { Access, load, newSite } from "../access.ts";
import { decode } from "../floats.ts";
import { type Js, js, ZERO } from "../js.ts";
import type { Op, Translators } from "../op.ts";
import { bitsIn } from "../types.ts";
import { Unsupported } from "../unsupported.ts";

/** How many coordinates each takes, besides the layer that comes first in those that start with `a`. */
const GEOMETRIES = { "1d": 1, "2d": 2, "3d": 3, a1d: 1, a2d: 2, cube: 3, acube: 3 };

/** The object, layer and coordinates in `[object, {layer, x, y}]`. */
function placeAt(op: Op, at: number) {
  const geometry = op.choice(Object.keys(GEOMETRIES) as (keyof typeof GEOMETRIES)[]);
  const operand = op.operand(at);
  if (operand.kind !== "address" || operand.rest.length === 0)
    throw op.error("needs an object and coordinates");
  if (operand.rest.length > 1) throw new Unsupported("samplers that are apart from their textures");
  const [vector] = operand.rest;
  const items = "items" in vector ? [...vector.items] : [vector];
  const layer = geometry[0] === "a" ? items.shift() : undefined;
  if (items.length < GEOMETRIES[geometry]) throw op.error("has too few coordinates");
  return {
    handle: op.read(operand.base, "b64")[0],
    layer: layer ? op.read(layer, "u32")[0] : ZERO,
    point: items.slice(0, GEOMETRIES[geometry]),
    isCube: geometry.endsWith("cube"),
  };
}

function fetchTexels(op: Op): void {
  const { handle, layer, point, isCube } = placeAt(op, 1);
  const level = op.option(["base", "level", "grad"]) ?? "base";
  const gathers = op.name === "tld4" ? op.pick({ r: 0, g: 1, b: 2, a: 3 }) : undefined;
  op.choice(["v4"]);
  op.choice(["f32", "s32", "u32"]);
  const type = op.choice(["f32", "s32"]);
  if (op.instruction.operands.length > { base: 2, level: 3, grad: 4 }[level])
    throw new Unsupported("offsets and comparisons in a texture fetch");
  const give = (first: number, items: readonly Operand[], as = "f32") => {
    for (const [at, item] of items.entries()) {
      const value = op.read(item, as);
      op.emit(
        js`${op.builder.constant(given)}[${first + at}]=${as === "f32" ? decode(op, value, as) : value};`,
      );
    }
  };
  give(Given.POINT, point, type);
  op.emit(js`${op.builder.constant(given)}[${Given.LAYER}]=${layer}&65535;`);
  if (level === "level") give(Given.LEVEL, op.items(2), type);
  if (level === "grad") for (const at of [0, 1]) give(Given.SLOPES + 3 * at, op.items(2 + at).slice(0, 3));
  const site = newSite(op, "global", "read", 1);
  const fetch: Fetch = { site, rank: point.length, isCube, isIndexed: type === "s32", level, gathers };
  op.emit(js`${op.call(sample, op.builder.constant(fetch), js`t`, handle)};`);
  if (op.items(0).length !== 4) throw op.error("gives four values");
  for (const [at, item] of op.items(0).entries())
    op.write(item, "b32", [js`${op.builder.constant(fetched)}[${at}]`]);
}

function accessSurface(op: Op): void {
  const stores = op.name === "sust";
  const { handle, layer, point } = placeAt(op, stores ? 0 : 1);
  const [outside, type] = [op.pick(Outside), op.choice(["b8", "b16", "b32", "b64"])];
  const count = Number(op.option(["v2", "v4"])?.[1] ?? 1);
  const bytes = bitsIn(type) / 8;
  op.ignore(/^(b|c[agsv]|w[bt])$/);
  op.expectOperands(2);
  const items = op.items(stores ? 1 : 0);
  if (items.length !== count) throw op.error(`moves ${count} values, not ${items.length}`);
  const [x, y = ZERO, z = layer]: Js[] = point.map((item) => op.read(item, "s32")[0]);
  const site = newSite(op, "global", stores ? "write" : "read", count * bytes);
  const name = op.builder.constant(site);
  op.emit(js`o=${op.call(reachSurface, name, js`t`, handle, outside, x, y, z)};v=${name}.view;`);
  const access = new Access(op, site, "global", true);
  if (stores) {
    access.store(
      type,
      items.map((item) => op.read(item, type)),
    );
    return;
  }
  access.noteRead();
  for (const [at, item] of items.entries()) op.write(item, type, load(type, at * bytes));
}

export const TEXTURES: Translators = {
  tex: fetchTexels,
  tld4: fetchTexels,
  suld: accessSurface,
  sust: accessSurface,
};
