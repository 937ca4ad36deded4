import { closeSync, constants, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@cuda-node/testing";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { cufile, driver, outcomeOf } from "../src/bindings.ts";
import { describeInstalled, download, sequence } from "../src/gpu.ts";

describeInstalled("cufile", "driverOpen", () => {
  beforeEach(() => {
    // It would write its log into the working folder.
    process.env.CUFILE_LOGFILE_PATH = join(scratchFolder(), "cufile.log");
    cufile.driverOpen();
    return () => cufile.driverClose();
  });

  test("its properties agree with its parameters", () => {
    const { CUFileSizeTConfigParameter_t: Size, CUFileBoolConfigParameter_t: Switch } = cufile;
    expect(cufile.getVersion()).toBeGreaterThan(1000);
    expect(cufile.useCount()).toBe(1n);
    expect(cufile.driverGetProperties()).toMatchObject({
      nvfs: { max_direct_io_size: cufile.getParameterSizeT(Size.PROPERTIES_MAX_DIRECT_IO_SIZE_KB) },
      max_device_cache_size: cufile.getParameterSizeT(Size.PROPERTIES_MAX_DEVICE_CACHE_SIZE_KB),
      max_batch_io_size: cufile.getParameterSizeT(Size.PROPERTIES_IO_BATCHSIZE),
    });
    expect(cufile.getParameterBool(Switch.PROPERTIES_ALLOW_COMPAT_MODE)).toBeTypeOf("boolean");
    expect(cufile.getParameterString(0)).toMatch(/^(ERROR|WARN|INFO|DEBUG|TRACE)$/);
  });

  test("a buffer is registered once", async () => {
    const address = driver.memAlloc(1 << 16);
    await cufile.promises.bufRegister(address, 1 << 16, 0);
    expect(outcomeOf(() => cufile.bufRegister(address, 1 << 16, 0))).toBe(
      "CU_FILE_MEMORY_ALREADY_REGISTERED",
    );
    cufile.bufDeregister(address);
    expect(outcomeOf(() => cufile.bufDeregister(address))).toBe("CU_FILE_MEMORY_NOT_REGISTERED");
  });

  test("a file goes to the device and back", async ({ skip }) => {
    const [path, address] = [join(scratchFolder(), "data"), driver.memAlloc(4096)];
    const values = Int32Array.from(sequence(1024));
    writeFileSync(path, values);
    const fd = openSync(path, constants.O_RDWR | constants.O_DIRECT);
    onTestFinished(() => closeSync(fd));
    const description = { type: cufile.CUfileFileHandleType.OPAQUE_FD, handle: { fd } };
    const outcome = outcomeOf(() => cufile.handleDeregister(cufile.handleRegister(description)));
    skip(/INTERNAL_ERROR|NOT_REGISTERED/.test(outcome), `needs a volume that udev describes: ${outcome}`);

    const file = cufile.handleRegister(description);
    expect(await cufile.promises.read(file, address, 4096, 0, 0)).toBe(4096);
    expect(download(address, 1024)).toEqual([...values]);
    expect(cufile.write(file, address, 4096, 4096, 0)).toBe(4096);
    cufile.handleDeregister(file);
    expect(readFileSync(path).subarray(4096)).toEqual(Buffer.from(values.buffer));
  });
});
