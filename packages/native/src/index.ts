export { type Addon, addon } from "./addon.ts";
export * from "./errors.ts";
