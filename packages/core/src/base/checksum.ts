/** Eight bytes of SHA-256, in hex. It shows that text was damaged on its way, and proves nothing of its author. */
export function checksumOf(text: string): string {
  // Loaded on first use, since importing it would slow every program's start.
  const { createHash } = process.getBuiltinModule("node:crypto");
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
