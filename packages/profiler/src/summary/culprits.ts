import type { CompileRow, Culprit } from "../types.ts";
import { countText, timeText } from "../units.ts";
import type { Pause } from "./busy.ts";
import type { LineCount } from "./tally.ts";

const MANY_WAITS = 20;
const MANY_LAUNCHES = 500;
const MANY_COMPILES = 8;
/** A cause is worth naming once it takes this part of the time. */
const NOTABLE = 0.2;

export interface Evidence {
  readonly duration: number;
  /** Summed over the devices, from each one's first work to its last. The emulator's times are no evidence. */
  readonly times: ({ readonly busy: number } & Readonly<Record<Pause, number>>) | undefined;
  /** The waits that more kernels followed. */
  readonly waits: LineCount;
  readonly tinyLaunches: LineCount;
  readonly compiles: readonly CompileRow[];
}

function mostlyAt(line: string | undefined): string {
  return line === undefined ? "" : `, most often at ${line}`;
}

export function findCulprits({ duration, times, waits, tinyLaunches, compiles }: Evidence): Culprit[] {
  const culprits: Culprit[] = [];
  // Other pauses, such as a first run's compiles, would hide what a loop costs at every run.
  const isNotable = (pause: Pause): boolean =>
    times === undefined || times[pause] >= NOTABLE * (times.busy + times.wait + times.launch);
  const cost = (pause: Pause, when: string): string =>
    times === undefined ? "" : ` The GPU sat idle for ${timeText(times[pause])} ${when}.`;

  if (waits.count >= MANY_WAITS && isNotable("wait")) {
    const line = waits.commonest;
    culprits.push({
      kind: "waits",
      line,
      message:
        `The program waited for the GPU ${countText(waits.count)} times before giving it more work${mostlyAt(line)}.` +
        `${cost("wait", "after those waits")} Keep the values on the GPU, or read them less often.`,
    });
  }
  if (tinyLaunches.count >= MANY_LAUNCHES && isNotable("launch")) {
    const line = tinyLaunches.commonest;
    culprits.push({
      kind: "tiny-launches",
      line,
      message:
        `The program launched ${countText(tinyLaunches.count)} tiny kernels${mostlyAt(line)}.` +
        `${cost("launch", "between them")} Give each launch more data, or replay the loop with gpu.capture.`,
    });
  }
  for (const { name, line, count, time } of compiles) {
    if (count < MANY_COMPILES || (times !== undefined && time < NOTABLE * duration)) continue;
    culprits.push({
      kind: "compiles",
      line,
      message:
        `The program compiled ${name} ${countText(count)} times${line ? ` at ${line}` : ""}, which took ${timeText(time)}. ` +
        "Compile it once, and pass what changes as an argument.",
    });
  }
  return culprits;
}
