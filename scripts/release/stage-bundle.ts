// npm installs a git URL from the root's package.json, which knows nothing of workspaces. So the root
// poses as the umbrella, and this stages the umbrella in bundle/ with its siblings inside it.
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { run } from "../lib/run.ts";
import { packageFolders, readManifest, root } from "../lib/workspace.ts";
import { packAll, tarballName } from "./tarballs.ts";
import { umbrella } from "./umbrella.ts";

const bundle = join(root, "bundle");
const tarballs = join(root, "build/tarballs");

rmSync(bundle, { recursive: true, force: true });
packAll(tarballs);
for (const folder of packageFolders()) {
  const destination = folder === umbrella ? bundle : join(bundle, "node_modules", readManifest(folder).name);
  mkdirSync(destination, { recursive: true });
  run("tar", ["-xzf", join(tarballs, tarballName(folder)), "--strip-components=1"], { cwd: destination });
}

// The addon that was just compiled for this machine stands in for the portable ones.
const addon = `${process.platform}-${process.arch}/cuda_node.node`;
cpSync(
  join(root, "packages/native/build", addon),
  join(bundle, "node_modules/@cuda-node/native/prebuilds", addon),
);
