import { testPitfalls } from "./support/pitfalls.ts";

testPitfalls(12);
