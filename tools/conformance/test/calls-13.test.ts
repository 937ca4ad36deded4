import { testCalls } from "./support/calls.ts";

testCalls(13);
