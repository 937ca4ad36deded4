/** What NVIDIA and the distributions call each architecture in folder names. */
const SPELLINGS: Partial<Record<NodeJS.Architecture, Record<string, readonly string[]>>> = {
  x64: { arch: ["x64"], machine: ["x86_64"], triple: ["x86_64-linux-gnu"], target: ["x86_64-linux"] },
  // Servers are "sbsa", and Jetson is "aarch64".
  arm64: {
    arch: ["arm64"],
    machine: ["arm64"],
    triple: ["aarch64-linux-gnu"],
    target: ["sbsa-linux", "aarch64-linux"],
  },
};

/** Whether NVIDIA makes CUDA for this platform and architecture. */
export function hasCuda(platform: NodeJS.Platform, arch: NodeJS.Architecture): platform is "linux" | "win32" {
  return (platform === "linux" || platform === "win32") && arch in SPELLINGS;
}

/** The folders that a pattern with a `{...}` stands for. */
export function spell(pattern: string, arch: NodeJS.Architecture): string[] {
  const open = pattern.indexOf("{");
  if (open < 0) return [pattern];
  const close = pattern.indexOf("}");
  const spellings = SPELLINGS[arch]?.[pattern.slice(open + 1, close)] ?? [];
  return spellings.map((spelling) => pattern.slice(0, open) + spelling + pattern.slice(close + 1));
}
