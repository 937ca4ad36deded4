import { join } from "node:path";
import { capture } from "../lib/run.ts";
import { readManifest } from "../lib/workspace.ts";
import { umbrella } from "../release/umbrella.ts";

function help(...command: string[]): string {
  const main = join(umbrella, readManifest(umbrella).bin?.["cuda-node"] ?? "");
  return capture(process.execPath, [main, ...command, "--help"]);
}

/** The help of `cuda-node` and of each of its commands, as Markdown. */
export function commandLineReport(): string {
  const overview = help();
  const commands = overview.split("Commands:")[1].match(/(?<=^ {2})(?!help\b)\S+/gm) ?? [];
  const blocks = [overview, ...commands.map((command) => help(command))];
  return `# The cuda-node command\n\n${blocks.map((text) => `\`\`\`text\n${text}\`\`\`\n`).join("\n")}`;
}
