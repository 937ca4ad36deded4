// What needs a process of its own: faults, exits and workers.
import { describeWith, gpu as realGpu, runNode, unsanitized } from "@cuda-node/testing";
import { expect, test } from "vitest";

const PRELUDE = `
  const { Device, struct } = await import("@cuda-node/core");
  const { Worker, parentPort, workerData } = await import("node:worker_threads");
  const { once } = await import("node:events");
  const gpu = Device.get();
  const { kernels } = await gpu.compile(\`
    __global__ void poke(int* x) { *x = 1; }
    __global__ void hold(const volatile int* flag) { while (*flag == 0) {} }\`);
  const forever = (stream) => kernels.hold.launch({ threads: 1, stream }, gpu.zeros("i32", 1, { stream }));`;

/** The text of an expression that starts a worker. */
function worker(body, data = "undefined") {
  const source = `(async () => { ${PRELUDE}; ${body} })()`;
  return `new Worker(${JSON.stringify(source)}, { eval: true, execArgv: [], workerData: ${data} })`;
}

async function expectOutput(body, stdout) {
  expect(await runNode(`${PRELUDE}; ${body}`)).toEqual({ code: 0, signal: null, stdout, stderr: "" });
}

describeWith(unsanitized, "a fault", () => {
  test("a bad address rejects every pending promise, and the process then exits cleanly", () =>
    expectOutput(
      `const other = gpu.createStream();
     const x = gpu.zeros("i32", 1);
     const uploading = gpu.alloc("u8", 1).upload(new ReadableStream());
     const flag = gpu.allocPinned("i32", 1);
     const { array } = flag;
     array[0] = 0;
     kernels.hold.launch({ threads: 1 }, flag);
     kernels.poke.launch({ threads: 1 }, 0x1000n);
     other.wait(gpu.stream);
     function askForResult() { return x.read(); }
     const pending = Promise.allSettled([askForResult(), other.synchronize(), gpu.synchronize(), uploading]);
     setTimeout(() => array.fill(1), 20);
     const errors = (await pending).map(({ reason }) => reason);
     console.log([...errors, await gpu.lost].map(({ code }) => code).join());
     console.log(/must restart/.test(errors[0].message), /first: poke, hold/.test(errors[0].message), /askForResult/.test(errors[0].stack));
     try { gpu.alloc("u8", 1); } catch (error) { console.log(error.code); }
     x.close(); other.close(); flag.close();`,
      `${Array(5).fill("CUDA_ERROR_ILLEGAL_ADDRESS")}\ntrue true true\nCUDA_ERROR_ILLEGAL_ADDRESS\n`,
    ));
});

test("a pending wait keeps the process alive", () =>
  expectOutput(
    `const flag = gpu.allocPinned("i32", 1);
     const { array } = flag;
     array[0] = 0;
     kernels.hold.launch({ threads: 1 }, flag);
     setTimeout(() => array.fill(1), 100).unref();
     gpu.synchronize().then(() => console.log("finished"));`,
    "finished\n",
  ));

describeWith(unsanitized, "a kernel that never ends", () => {
  test("does not keep the process alive once its wait is aborted", () =>
    expectOutput(
      `forever();
     await gpu.synchronize({ signal: AbortSignal.timeout(50) }).catch(({ name }) => console.log(name));`,
      "TimeoutError\n",
    ));

  test("process.exit during a wait, a copy and a compile is clean", () =>
    expectOutput(
      `const stream = gpu.createStream();
     const x = gpu.zeros("u8", 200 << 20);
     forever(stream);
     stream.synchronize();
     x.read();
     gpu.compile("__global__ void k" + process.pid + "() {}");
     setTimeout(() => process.exit(0), 5);`,
      "",
    ));
});

test("several workers use the device, one after another and at once", () =>
  expectOutput(
    `const run = async () => (await once(${worker(`
       const x = gpu.zeros("i32", 1);
       kernels.poke.launch({ threads: 1 }, x);
       parentPort.postMessage((await x.read())[0]);`)}, "message"))[0];
     console.log(await run(), await run(), ...(await Promise.all([run(), run()])));`,
    "1 1 1 1\n",
  ));

describeWith(realGpu, "between threads", () => {
  test("a shared buffer outlives the worker that made it, and is freed by its last close", () =>
    expectOutput(
      `const maker = ${worker(`
         const Point = struct({ tag: "u8", x: "f64" });
         const points = gpu.from([{ tag: 1, x: 0.5 }, { tag: 2, x: 1.5 }], { type: Point });
         parentPort.postMessage(await points.subarray(1).share());`)};
       const [[handle]] = await Promise.all([once(maker, "message"), once(maker, "exit")]);
       await new Promise((resolve) => setTimeout(resolve, 300));
       const points = gpu.open(handle);
       console.log([...(await points.read())]);
       points.close();
       try { gpu.open(handle); } catch (error) { console.log(error.code); }`,
      "[ { tag: 2, x: 1.5 } ]\nERR_STALE_HANDLE\n",
    ));

  test("a worker writes to the main thread's buffer", () =>
    expectOutput(
      `const x = gpu.zeros("i32", 1);
       await once(${worker(
         `const x = gpu.open(workerData);
          kernels.poke.launch({ threads: 1 }, x);
          await x.ready();`,
         "await x.share()",
       )}, "exit");
       await new Promise((resolve) => setTimeout(resolve, 300));
       console.log((await x.read())[0]);`,
      "1\n",
    ));

  test.each([
    ["is dropped", "await x.share()"],
    [
      "goes to a worker that dies",
      `await once(new Worker("process.exit()", { eval: true, execArgv: [], workerData: await x.share() }), "exit")`,
    ],
    [
      "is posted to a closed port",
      "const { port1 } = new MessageChannel(); port1.close(); port1.postMessage(await x.share())",
    ],
  ])("a handle that %s gives its memory back", (_, lose) =>
    expectOutput(
      `const before = gpu.pool.statistics().used;
       const x = gpu.zeros("u8", 1 << 30);
       await (async () => { ${lose}; })();
       x.close();
       for (let i = 0; i < 1000 && gpu.pool.statistics().used > before; i++) await new Promise((resolve) => setTimeout(resolve, 20));
       console.log(gpu.pool.statistics().used - before);`,
      "0\n",
    ),
  );

  test("a terminated worker's memory is freed", () =>
    expectOutput(
      `const before = gpu.pool.statistics().used;
       const hoarder = ${worker(`
         globalThis.kept = [gpu.zeros("u8", 1 << 30), gpu.allocPinned("u8", 1 << 20), gpu.createStream()];
         parentPort.postMessage(0);
         setInterval(() => {}, 1000);`)};
       await once(hoarder, "message");
       console.log(gpu.pool.statistics().used - before);
       await hoarder.terminate();
       for (let i = 0; i < 200 && gpu.pool.statistics().used > before; i++) await new Promise((resolve) => setTimeout(resolve, 20));
       console.log(gpu.pool.statistics().used - before);`,
      `${2 ** 30}\n0\n`,
    ));

  test("another library's destructor runs after a worker, unless it was called off", () =>
    expectOutput(
      `const { pointerGetAttributes, CUpointer_attribute } = await import("@cuda-node/bindings-13/driver");
       const holder = ${worker(`
         const { destroyAfterWorker, loadBindings, withContext } = await import("@cuda-node/core/extend");
         const driver = loadBindings("driver");
         const addresses = [0, 1].map(() => withContext(gpu, () => driver.memAlloc(4 << 20)));
         addresses.map((address) => destroyAfterWorker(gpu, driver.functionAddress("memFree"), address))[1]();
         parentPort.postMessage(addresses);
         setInterval(() => {}, 1000);`)};
       const [addresses] = await once(holder, "message");
       gpu.stream.synchronizeSync();
       const mapped = () => addresses.map((address) => Number(pointerGetAttributes([CUpointer_attribute.MAPPED], address)[0])).join();
       console.log(mapped());
       await holder.terminate();
       for (let i = 0; i < 200 && mapped() === "1,1"; i++) await new Promise((resolve) => setTimeout(resolve, 20));
       console.log(mapped());`,
      "1,1\n0,1\n",
    ));

  test("a worker's growable buffer is unmapped after it", () =>
    expectOutput(
      `const { pointerGetAttributes, CUpointer_attribute } = await import("@cuda-node/bindings-13/driver");
       const grower = ${worker(`
         globalThis.kept = gpu.allocGrowable("u8", 1 << 20, { maxLength: 1 << 30 });
         kept.grow(64 << 20);
         parentPort.postMessage(kept.address);
         setInterval(() => {}, 1000);`)};
       const [address] = await once(grower, "message");
       gpu.stream.synchronizeSync();
       const mapped = () => [0n, 1n << 25n].map((offset) => Number(pointerGetAttributes([CUpointer_attribute.MAPPED], address + offset)[0])).join();
       console.log(mapped());
       await grower.terminate();
       for (let i = 0; i < 200 && mapped() !== "0,0"; i++) await new Promise((resolve) => setTimeout(resolve, 20));
       console.log(mapped());`,
      "1,1\n0,0\n",
    ));

  test("what a worker closes just before it ends is freed", () =>
    expectOutput(
      `const { pointerGetAttributes, CUpointer_attribute } = await import("@cuda-node/bindings-13/driver");
       gpu.stream.synchronizeSync();
       const closer = ${worker(`
         const x = gpu.allocManaged("u8", 1 << 22);
         parentPort.postMessage(x.address);
         await once(parentPort, "message");
         x.close();
         process.exit();`)};
       const [address] = await once(closer, "message");
       const managed = () => Number(pointerGetAttributes([CUpointer_attribute.IS_MANAGED], address)[0]);
       console.log(managed());
       closer.postMessage(0);
       for (let i = 0; i < 200 && managed(); i++) await new Promise((resolve) => setTimeout(resolve, 20));
       console.log(managed());`,
      "1\n0\n",
    ));

  test("a worker that dies inside a capture gives its memory back", () =>
    expectOutput(
      `const before = gpu.pool.statistics().used;
       const held = () => gpu.pool.statistics().used - before >= 2 ** 28;
       const capturer = ${worker(`
         const x = gpu.zeros("i32", 1 << 26);
         gpu.capture(() => { x.fill(1); parentPort.postMessage(0); for (;;); });`)};
       await once(capturer, "message");
       console.log(held());
       await capturer.terminate();
       for (let i = 0; i < 200 && held(); i++) await new Promise((resolve) => setTimeout(resolve, 20));
       console.log(held(), (await gpu.from(Int32Array.of(7)).read())[0]);`,
      "true\nfalse 7\n",
    ));

  test("a dead worker's memory stays until its kernel has ended", () =>
    expectOutput(
      `const flag = gpu.allocPinned("i32", 1);
       const { array } = flag;
       array[0] = 0;
       const before = gpu.pool.statistics().used;
       const held = () => gpu.pool.statistics().used - before >= 2 ** 28;
       const busy = ${worker(
         `globalThis.kept = gpu.zeros("i32", 1 << 26);
          const stream = gpu.createStream();
          kernels.poke.launch({ threads: 1, stream }, kept);
          await kept.ready();
          kernels.hold.launch({ threads: 1, stream }, workerData);
          kernels.poke.launch({ threads: 1, stream }, kept);
          parentPort.postMessage(0);
          setInterval(() => {}, 1000);`,
         "flag.address",
       )};
       await once(busy, "message");
       await busy.terminate();
       await new Promise((resolve) => setTimeout(resolve, 400));
       console.log(held());
       array[0] = 1;
       for (let i = 0; i < 200 && held(); i++) await new Promise((resolve) => setTimeout(resolve, 20));
       await gpu.synchronize();
       console.log(held());`,
      "true\nfalse\n",
    ));

  describeWith(unsanitized, "during a capture", () => {
    test("the clean-up after a worker leaves another thread's capture whole", () =>
      expectOutput(
        `const x = gpu.zeros("i32", 1);
       await once(${worker(`globalThis.kept = [gpu.zeros("u8", 1 << 20), gpu.allocPinned("u8", 1 << 20), gpu.createStream()];`)}, "exit");
       const graph = gpu.capture(() => {
         x.fill(7);
         Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
         kernels.poke.launch({ threads: 1 }, x);
       });
       graph.launch();
       console.log((await x.read())[0]);`,
        "1\n",
      ));
  });
});
