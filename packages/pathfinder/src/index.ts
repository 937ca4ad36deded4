// By the package's name, so that the record of what is loaded exists once without a shared chunk.
export {
  buildFlags,
  explainSearch,
  findBitcode,
  findHeaders,
  findLibrary,
  findStaticLibrary,
  findTool,
  findToolchain,
  LibraryNotFoundError,
  listInstallations,
  listNames,
  loadLibrary,
} from "@cuda-node/pathfinder/internal";
export type * from "./types.ts";
