// Encoding a tensor map, which is work for the host alone but passes several arrays.
import { type Cases, type Driver, repeat } from "../../harness/case.ts";
import { allocate } from "../../harness/driver.ts";
import { overhead } from "../../harness/targets.ts";

// NVIDIA supports wide maps from compute capability 10.0, but the driver encodes one for 9.0 too.
const settings = { targets: [overhead(1 / 3)], capability: 9 };

function plain(driver: Driver) {
  return [
    driver.CUtensorMapInterleave.NONE,
    driver.CUtensorMapSwizzle.NONE,
    driver.CUtensorMapL2promotion.NONE,
    driver.CUtensorMapFloatOOBfill.NONE,
  ] as const;
}

export default {
  encode_tiled: {
    ...settings,
    bindings(driver) {
      const tensor = [
        driver.CUtensorMapDataType.FLOAT32,
        allocate(driver, 1 << 20),
        [128n, 128n],
        [512n],
      ] as const;
      const args = [...tensor, [64, 64], [1, 1], ...plain(driver)] as const;
      return repeat(() => driver.tensorMapEncodeTiled(...args));
    },
  },
  encode_im2col: {
    ...settings,
    bindings(driver) {
      const address = allocate(driver, 1 << 20);
      const tensor = [driver.CUtensorMapDataType.FLOAT16, address, [32n, 64n, 64n], [64n, 4096n]] as const;
      const args = [...tensor, [0], [0], 32, 32, [1, 1, 1], ...plain(driver)] as const;
      return repeat(() => driver.tensorMapEncodeIm2col(...args));
    },
  },
  encode_im2col_wide: {
    ...settings,
    bindings(driver) {
      const address = allocate(driver, 1 << 20);
      const tensor = [driver.CUtensorMapDataType.FLOAT16, address, [32n, 64n, 64n], [64n, 4096n]] as const;
      const [interleave, , promotion, fill] = plain(driver);
      const wide = [driver.CUtensorMapIm2ColWideMode.W, driver.CUtensorMapSwizzle["128B"]] as const;
      const args = [...tensor, 0, 0, 32, 32, [1, 1, 1], interleave, ...wide, promotion, fill] as const;
      return repeat(() => driver.tensorMapEncodeIm2colWide(...args));
    },
  },
} satisfies Cases;
