import { execFileSync } from "node:child_process";

/** What nvidia-smi prints for one GPU, without units. A reading that it lacks is `null`. */
export function nvidiaSmi<Field extends string>(
  id: string | number,
  ...fields: Field[]
): Record<Field, string | null> {
  const query = [`--id=${id}`, `--query-gpu=${fields.join()}`, "--format=csv,noheader,nounits"];
  const values = execFileSync("nvidia-smi", query, { encoding: "utf8" }).trim().split(", ");
  const entries = values.map((value, index) => [fields[index], /^\[.*\]$|^N\/A$/.test(value) ? null : value]);
  return Object.fromEntries(entries);
}
