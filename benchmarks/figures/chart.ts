import { digits } from "../harness/markdown.ts";

export interface Panel {
  readonly title: string;
  readonly ours: number;
  readonly peers: Record<string, number>;
}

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
export function drawChart(panels: readonly Panel[]): string {
  const shapes: string[] = [];
  let y = 0;
  for (const { title, ours, peers } of panels) {
    shapes.push(`<text x="16" y="${y + 30}" font-weight="bold">${title}</text>`);
    y += 40;
    const longest = Math.max(ours, ...Object.values(peers));
    if (Number.isNaN(longest)) throw new Error(`The runs lack a figure for "${title}".`);
    for (const [index, [label, figure]] of Object.entries({ "cuda-node": ours, ...peers }).entries()) {
      shapes.push(bar(label, figure, Math.round((LONGEST_BAR * figure) / longest), index ? THEIRS : OURS, y));
      y += 23;
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 14}" font-family="sans-serif" font-size="13" fill="#1b1f23">
<!-- Written by "npm run bench:figures". -->
<title>Array programs, kernels, launches and copies beside their peers</title>
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join("\n")}
</svg>
`;
}
