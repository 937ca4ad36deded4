// One run must hold all of the families, since its last test asks which functions have not run.
import { expect, test } from "vitest";
import { newStream } from "../../src/gpu.ts";
import { describeLibrary, Suite } from "../../src/maths/families.ts";
import { owned } from "../../src/maths/storage.ts";
import { descriptorFamilies } from "./cusparse/descriptors.ts";
import { genericFamilies } from "./cusparse/generic.ts";
import { deprecatedFamilies, olderFamilies } from "./cusparse/older.ts";
import { cusparse, handle } from "./cusparse/operands.ts";

describeLibrary("cusparse", ["logger.*", "spMMOp.*", "spGEMMreuse.*", ".bsrmv"], () => {
  descriptorFamilies();
  genericFamilies();
  olderFamilies();
  deprecatedFamilies();
  new Suite("cusparse", { start: () => ({ handle: owned(cusparse.create(), cusparse.destroy) }) }).settings({
    Stream: newStream,
    PointerMode: 1,
  });

  test("it knows its version and its statuses", () => {
    const [major, minor, patch] = [0, 1, 2].map((part) => cusparse.getProperty(part));
    expect(cusparse.getVersion(handle)).toBe(1000 * major + 100 * minor + patch);
    expect(() => cusparse.createDnVec(-1, null, 0)).toThrow(
      `${cusparse.getErrorName(3)}: ${cusparse.getErrorString(3)}`,
    );
  });
});
