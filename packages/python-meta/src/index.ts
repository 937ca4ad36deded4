export * from "@cuda-node/core";
