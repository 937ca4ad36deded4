// node scripts/summary.js <vitest's JSON report> [failed step...]
// Prints CI's last line. It needs no dependency, since the install itself may be what failed.
import { existsSync, readFileSync } from "node:fs";

const [path, ...failedSteps] = process.argv.slice(2);
const report = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
const { numPassedTests = 0, numFailedTests = 0, numPendingTests = 0, numTodoTests = 0 } = report;

// Failed tests already account for their own step.
const failed = numFailedTests + failedSteps.length - (numFailedTests > 0 ? 1 : 0);
console.log();
for (const step of failedSteps) console.log(`Failed: ${step}`);
console.log(`${numPassedTests} passed, ${failed} failed, ${numPendingTests + numTodoTests} skipped`);
process.exitCode = failedSteps.length > 0 || numPassedTests === 0 ? 1 : 0;
