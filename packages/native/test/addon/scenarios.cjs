// Each scenario runs in a process of its own: node scenarios.cjs NAME. With no name, it lists them.
const assert = require("node:assert/strict");
const { randomFillSync } = require("node:crypto");
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");
const { setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const { Worker } = require("node:worker_threads");
const {
  addon,
  symbol,
  call,
  askStrand,
  inBackground,
  tokenFor,
  allocate,
  copyPlan,
  keepBusy,
  newLease,
} = require("./harness.cjs");

function worker(body) {
  const source = `const harness = require(${JSON.stringify(require.resolve("./harness.cjs"))});
    const { parentPort } = require("node:worker_threads");
    ${body}`;
  return new Worker(source, { eval: true });
}

async function until(condition) {
  while (!condition()) await sleep(5);
}

const scenarios = {
  async "a call on a thread has the caller's context, and its outputs come back"() {
    const options = { setContext: symbol("set_context"), context: 42n, relocations: Uint32Array.of(0) };
    const { status, block } = await inBackground("get_context", [8], options);
    assert.deepEqual([status, ...new BigUint64Array(block.buffer)], [0, 8n, 42n]);
  },

  async "calls on the strand share one thread, blocking or not, and have the caller's context"() {
    const options = { onStrand: true, relocations: Uint32Array.of(0) };
    const answers = Array.from({ length: 8 }, () => inBackground("thread_id", [8], options));
    const thread = askStrand("thread_id");
    for (const { block } of await Promise.all(answers))
      assert.equal(new BigUint64Array(block.buffer)[1], thread);
    assert.equal(askStrand("get_context"), 0n);
    call("set_context", 42);
    assert.equal(askStrand("get_context", symbol("get_context"), symbol("set_context")), 42n);
  },

  async "a terminated worker's strand releases what it still holds, after its calls"() {
    const holder = worker(`
      const { addon, symbol, askStrand, inBackground } = harness;
      addon.holdOnStrand(askStrand("thread_id"), symbol("release_on_own_thread"), true);
      addon.holdOnStrand(100n, symbol("finish"), false);
      addon.dropFromStrand(100n);
      inBackground("sleep_for", [300], { onStrand: true });
      parentPort.postMessage(0);`);
    await once(holder, "message");
    await holder.terminate();
    await until(() => call("released_total") === 1);
    assert.equal(call("query"), 600);
  },

  async "a head start lasts until the call ends, or else for its own length"() {
    const ending = inBackground("release", [7, 0], { headStart: 60_000 });
    assert.equal(call("released_total"), 7);
    const endless = inBackground("wait_for_finish", [], { headStart: 5 });
    call("finish");
    await Promise.all([ending, endless]);
  },

  async "long waits delay neither a short one nor libuv's threads"() {
    let ended = 0;
    const waits = Array.from({ length: 32 }, () =>
      inBackground("query", [], { repeatWhile: 600 }).then(() => ended++),
    );
    await inBackground("succeed");
    await require("node:fs/promises").stat(__filename);
    assert.equal(ended, 0);
    call("finish");
    await Promise.all(waits);
  },

  async "notifications from another thread all arrive, with copies of their arguments"() {
    const texts = [];
    call(
      "notify_from_thread",
      addon.notifier(0, [0, -1]),
      tokenFor(([, text]) => texts.push(`${Buffer.from(text)}`)),
    );
    await until(() => texts.length === 1000);
    assert.deepEqual(new Set(texts), new Set(["hello"]));
  },

  async "arrivals can be taken before the event loop turns, each once, and still wake it"() {
    let woken = 0;
    const token = tokenFor(() => woken++);
    call("notify_from_thread", addon.arrivalNotifier(), token);
    for (let taken = 0; taken < 1000; ) if (addon.takeArrival() === token) taken++;
    assert.deepEqual([addon.takeArrival(), woken], [0n, 0]);
    await until(() => woken === 1000);
  },

  "staged copies move exactly their bytes, at any size, offset and number of threads"() {
    for (const [threads, chunk] of [
      [1, 0],
      [1, 4096],
      [4, 4096],
      [7, 1000],
      [3, 70_001],
    ]) {
      const plan = copyPlan(threads, chunk);
      for (const size of [1, 4095, 4096, 4097, 300_001]) {
        const source = randomFillSync(new Uint8Array(size + 3)).subarray(3);
        const [device, back] = [allocate(size), new Uint8Array(size + 2)];
        assert.equal(addon.copyStaged(plan, true, device, source), 0);
        assert.equal(addon.copyStaged(plan, false, device, back.subarray(1, -1)), 0);
        assert.equal(Buffer.compare(back, Buffer.concat([Buffer.of(0), source, Buffer.of(0)])), 0);
      }
    }
  },

  "a download into pages that were never touched fills its own bytes, and keeps their neighbours"() {
    const source = randomFillSync(new Uint8Array(3_000_001));
    const device = allocate(source.length);
    assert.equal(addon.copyStaged(copyPlan(1, 0), true, device, source), 0);
    for (const plan of [copyPlan(1, 0), copyPlan(1, 1 << 18), copyPlan(4, 1 << 18)]) {
      // Large enough that the allocator maps it afresh.
      const fresh = Buffer.alloc(64 << 20);
      const [start, end] = [5001, 5001 + source.length];
      fresh[start - 1] = fresh[end] = 7;
      assert.equal(addon.copyStaged(plan, false, device, fresh.subarray(start, end)), 0);
      assert.ok(fresh.subarray(start - 1, end + 1).equals(Buffer.from([7, ...source, 7])));
    }
  },

  "helpers that start after a short copy is over leave the next one alone"() {
    const [plan, device, back] = [copyPlan(12, 64), allocate(256), new Uint8Array(256)];
    for (let round = 0; round < 500; round++) {
      const source = randomFillSync(new Uint8Array(256));
      assert.equal(addon.copyStaged(plan, true, device, source), 0);
      assert.equal(addon.copyStaged(plan, false, device, back), 0);
      assert.deepEqual(back, source);
    }
  },

  "a staged copy stops at the driver's first error, and returns it"() {
    call("fail_after", 5);
    assert.equal(addon.copyStaged(copyPlan(4, 4096), true, allocate(1 << 20), new Uint8Array(1 << 20)), 700);
  },

  "a view that is too short is refused before C is called"() {
    const write = addon.bindWithViews(symbol("get_context"), "i(i)");
    assert.throws(() => write(new Uint8Array(7), 0, 8), /7 bytes is too short/);
    assert.throws(() => addon.bind(symbol("succeed"), "i(q)"), /no call shape i\(q\)/);
  },

  async "external memory is reported unreachable after it is detached"() {
    let unreachable = false;
    const buffer = addon.externalBuffer(
      allocate(8),
      8,
      tokenFor(() => (unreachable = true)),
    );
    await sleep(10);
    assert.equal(unreachable, false);
    addon.detach(buffer);
    await until(() => unreachable);
  },

  async "a dead worker's objects are released, except those that it offered"() {
    const holder = worker(`
      const { addon, symbol } = harness;
      const enter = (handle) => addon.ledger.enter(symbol("set_context"), 1n, 0n, symbol("release"), handle, 0);
      const [, left, offered] = [enter(1n), enter(10n), enter(100n), enter(1000n)];
      addon.ledger.leave(left);
      const lease = harness.newLease();
      addon.ledger.offer(offered, lease);
      parentPort.postMessage([offered, lease]);
      setInterval(() => {}, 1000);`);
    const [[offered, lease]] = await once(holder, "message");
    await holder.terminate();
    await until(() => call("released_total") === 1001);
    const { take, leave } = addon.ledger;
    assert.deepEqual(
      [
        take(offered, 5n, lease[0]),
        take(offered, 100n, lease[0]),
        leave(offered),
        take(offered, 100n, lease[0]),
      ],
      [false, true, true, false],
    );
  },

  async "an offer lasts while any copy of its lease can be reached, and no longer"() {
    setFlagsFromString("--expose-gc");
    const collect = async () => {
      await sleep(1);
      runInNewContext("gc")();
      await sleep(250);
    };
    const { port1, port2 } = new MessageChannel();
    const idle = worker(
      "parentPort.postMessage(0); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0);",
    );
    await once(idle, "message");
    const offer = (handle) => {
      const id = addon.ledger.enter(symbol("set_context"), 1n, 0n, symbol("release"), handle, 0);
      const lease = newLease();
      addon.ledger.offer(id, lease);
      addon.ledger.leave(id);
      return lease;
    };
    const kept = [];
    (() => {
      offer(1n);
      port1.postMessage(offer(10n));
      idle.postMessage(offer(100n));
      kept.push(structuredClone(offer(1000n)));
    })();
    const expectReleased = async (total) => {
      do await collect();
      while (call("released_total") < total);
      assert.equal(call("released_total"), total);
    };
    await expectReleased(1);
    port2.close();
    await expectReleased(11);
    await idle.terminate();
    await expectReleased(111);
    kept.pop();
    await expectReleased(1111);
  },

  async "taking one offer twice leaves another as it was"() {
    const { enter, offer, take, leave } = addon.ledger;
    const id = enter(symbol("set_context"), 1n, 0n, symbol("release"), 1n, 0);
    const [first, second] = [newLease(), newLease()];
    offer(id, first);
    offer(id, second);
    assert.deepEqual([take(id, 1n, first[0]), take(id, 1n, first[0])], [true, true]);
    assert.deepEqual([leave(id), leave(id), leave(id)], [false, false, false]);
    assert.deepEqual([take(id, 1n, second[0]), leave(id)], [true, true]);
  },

  async "a dead worker's objects are released only when its work has finished"() {
    const holder = worker(`
      const { addon, symbol } = harness;
      addon.ledger.enter(symbol("set_context"), 1n, symbol("wait_for_finish"), 0n, 5n, 0);
      addon.ledger.enter(symbol("set_context"), 1n, 0n, symbol("release"), 1n, 20);`);
    await once(holder, "exit");
    await sleep(300);
    assert.equal(call("released_total"), 0);
    call("finish");
    await until(() => call("released_total") === 21);
  },

  async "a release that synchronizes waits for the end of a capture, unless the capturer has died"() {
    addon.ledger.capturing(true);
    const holder = worker(`
      const { addon, symbol } = harness;
      addon.ledger.capturing(true);
      addon.ledger.enter(symbol("set_context"), 1n, 0n, symbol("release"), 1n, 20, true);
      addon.ledger.enter(symbol("set_context"), 1n, 0n, symbol("release"), 2n, 0);`);
    await once(holder, "exit");
    await until(() => call("released_total") > 0);
    await sleep(200);
    assert.equal(call("released_total"), 2);
    addon.ledger.capturing(false);
    await until(() => call("released_total") === 23);
  },

  async "busy workers can be terminated"() {
    for (let i = 0; i < 5; i++) {
      const busy = worker("harness.keepBusy(); parentPort.postMessage(0);");
      await once(busy, "message");
      await sleep(3 * i);
      assert.equal(await busy.terminate(), 1);
    }
  },

  async "a busy process can exit"() {
    keepBusy();
    await sleep(20);
    console.log("passed");
    process.exit(0);
  },
};

const name = process.argv[2];
if (name === undefined) console.log(JSON.stringify(Object.keys(scenarios)));
else Promise.resolve(scenarios[name]()).then(() => console.log("passed"));
