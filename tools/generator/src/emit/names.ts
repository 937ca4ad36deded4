import { baseName } from "../model.ts";
import type { LibraryPlan } from "../plan/index.ts";
import { REBUILD } from "./module.ts";

const snakeCase = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1_$2")
    .toLowerCase();

/** cuda-python keeps C's names in its three oldest modules, and uses snake case in the rest. */
function pythonName({ library }: LibraryPlan, cName: string, symbol: string): string {
  if (["driver", "runtime", "nvrtc"].includes(library.name)) return `\`${cName}\``;
  if (library.name === "nccl") return "";
  const name = library.name === "nvml" && baseName(symbol) === baseName(cName) ? symbol : cName;
  return `\`${snakeCase(name.slice(library.prefix.length))}\``;
}

/** The table from C's and cuda-python's names to ours. */
export function emitNames(plans: readonly LibraryPlan[]): string {
  const sections = [
    ...new Set(plans.filter(({ library }) => !library.large).map(({ library }) => library.name)),
  ].map((module) => {
    const rows = new Map<string, number[]>();
    for (const plan of plans.filter(({ library }) => library.name === module)) {
      for (const { name, cName, declared } of plan.functions) {
        const symbol = declared.symbol ?? cName;
        const c = symbol === cName ? `\`${cName}\`` : `\`${cName}\` (\`${symbol}\`)`;
        const row = `| ${c} | ${pythonName(plan, cName, symbol)} | \`${name}\` |`;
        rows.set(row, [...(rows.get(row) ?? []), plan.major]);
      }
    }
    const lines = [...rows.keys()].sort().map((row) => `${row} ${rows.get(row)?.join(", ")} |`);
    return `## ${module}\n\n| C (symbol) | cuda-python | cuda-node | CUDA |\n|---|---|---|---|\n${lines.join("\n")}\n`;
  });
  return `<!-- ${REBUILD} -->

# Function names

The cuda-python column follows that project's naming rules. A release of it may lack a function that is listed here.
The maths libraries, which cuda-python does not bind, are not listed: [their names](library-bindings.md) follow the rule alone.

${sections.join("\n")}`;
}
