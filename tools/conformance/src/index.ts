export { buildStandIn, type StandIn, standInNeeds } from "./stand-in.ts";
