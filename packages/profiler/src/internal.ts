// For the `cuda-node` command. Nothing here is public, and any release may change it.
export { chromeTrace, OPENING } from "./output/chrome.ts";
export { tableOf } from "./output/table.ts";
export { Recorder } from "./record/recorder.ts";
