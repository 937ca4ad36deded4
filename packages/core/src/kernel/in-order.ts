import type { Resource } from "../queue/resource.ts";
import type { Timeline } from "../queue/timeline.ts";

/**
 * What `submit` does for resources that the timeline has used before and need wait for nothing, in one
 * pass and without the driver. `false` means that `submit` is needed after all. It may then have noted
 * some of them, which only makes later work wait for a position that holds nothing.
 */
export function noteIfInOrder(
  timeline: Timeline,
  position: number,
  resources: readonly Resource[],
  count: number,
  writing: boolean,
): boolean {
  for (let i = 0; i < count; i++) {
    const resource = resources[i];
    if (resource.closed || resource.busy !== undefined || resource.hostReaders?.size) return false;
    const { uses } = resource;
    let isNoted = false;
    for (let k = 0; k < uses.length; k++) {
      const use = uses[k];
      if (use.timeline === timeline) {
        use.touchedAt = position;
        if (writing) use.wroteAt = position;
        isNoted = true;
      } else if ((writing ? use.touchedAt : use.wroteAt) > use.timeline.completed) return false;
    }
    if (!isNoted) return false;
  }
  return true;
}
