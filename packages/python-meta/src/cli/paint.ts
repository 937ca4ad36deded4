import { styleText } from "node:util";

/** Colours text for a terminal, unless `NO_COLOR` or the like forbids it. */
export function paint(
  style: Parameters<typeof styleText>[0],
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

export function printError({ message }: Error): void {
  console.error(`${paint("red", "error:", process.stderr)} ${message}`);
}
