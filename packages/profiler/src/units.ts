function scaled(value: number, step: number, units: readonly string[]): string {
  let index = 0;
  while (index < units.length - 1 && value / step ** index >= 999.5) index++;
  const shown = value / step ** index;
  return `${shown >= 99.95 || Number.isInteger(shown) ? Math.round(shown) : shown.toPrecision(3)} ${units[index]}`;
}

export function timeText(milliseconds: number): string {
  return scaled(Math.round(milliseconds * 1e6), 1000, ["ns", "µs", "ms", "s"]);
}

export function bytesText(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
}

export function bandwidthText(bytesPerSecond: number): string {
  return scaled(Math.round(bytesPerSecond), 1000, ["B/s", "kB/s", "MB/s", "GB/s"]);
}

export function countText(count: number): string {
  return count.toLocaleString("en");
}

export function shareText(share: number): string {
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}
