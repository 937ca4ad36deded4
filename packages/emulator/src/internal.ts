// For core, and no part of the public API.
export { emulateWithServices } from "./driver/running.ts";
