const TYPES: Readonly<Record<string, string>> = {
  i: "Int",
  f: "Float",
  d: "Double",
  c: "Complex<Float>",
  z: "Complex<Double>",
  v: "Void",
};
const typeOf = (letter: string): string => TYPES[letter] ?? `Struct<${letter.slice(1)}>`;

function line(shape: string): string {
  const [result, ...parameters] = shape.split(/[(,)]/).filter(Boolean);
  return `SHAPE("${shape}", ${[result === "i" ? "Status" : typeOf(result), ...parameters.map(typeOf)].join(", ")})\n`;
}

/** The addon's table with any shapes that it lacks. It only grows, so older bindings work with a newer addon. */
export function emitShapes(table: string, shapes: Iterable<string>): string {
  const added = [...new Set(shapes)].sort().filter((shape) => !table.includes(`"${shape}"`));
  return table + added.map(line).join("");
}
