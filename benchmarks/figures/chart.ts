import { digits } from "../harness/report.ts";
import { PANELS } from "./layout.ts";
import type { Run } from "./run.ts";

const [WIDTH, BARS_FROM, LONGEST_BAR] = [600, 108, 430];
const [OURS, THEIRS] = ["#1f7a4d", "#aab2bb"];

function bar(label: string, figure: number, length: number, colour: string, y: number): string {
  return (
    `<text x="${BARS_FROM - 8}" y="${y + 14}" text-anchor="end">${label}</text>` +
    `<rect x="${BARS_FROM}" y="${y}" width="${length}" height="18" fill="${colour}"/>` +
    `<text x="${BARS_FROM + length + 6}" y="${y + 14}">${digits(figure)}</text>`
  );
}

/** An SVG of bars that start at zero, with a scale of its own for each panel. */
export function drawChart(run: Run): string {
  const shapes: string[] = [];
  let y = 0;
  for (const { title, name, contenders, figure } of PANELS) {
    shapes.push(`<text x="16" y="${y + 30}" font-weight="bold">${title}</text>`);
    y += 40;
    const figures = contenders.map((contender) => figure(run.seconds(name, contender)));
    for (const [index, contender] of contenders.entries()) {
      const length = Math.round((LONGEST_BAR * figures[index]) / Math.max(...figures));
      const [label, colour] = contender === "core" ? ["cuda-node", OURS] : [contender, THEIRS];
      shapes.push(bar(label, figures[index], length, colour, y));
      y += 23;
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 14}" font-family="sans-serif" font-size="13" fill="#1b1f23">
<!-- Written by "npm run bench:figures". -->
<title>Launch time, copy rates and vector search beside C++ and Python</title>
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join("\n")}
</svg>
`;
}
