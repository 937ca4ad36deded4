// Writes every package's tarball to release/, with the portable addons, and checks each as npm would see it.
import { join } from "node:path";
import { run } from "../lib/run.ts";
import { packageFolders, root } from "../lib/workspace.ts";
import { packAll, release, tarballName } from "./tarballs.ts";

const tool = (name: string) => join(root, "scripts/node_modules/.bin", name);

run(process.execPath, ["packages/native/scripts/cross-build-addon.js"]);
packAll(release);
for (const folder of packageFolders()) {
  const tarball = join(release, tarballName(folder));
  run(tool("publint"), [tarball, "--strict"]);
  run(tool("attw"), [tarball, "--profile", "esm-only", "--format", "table-flipped", "--no-definitely-typed"]);
}
