// Drives one build of the addon directly, against library.c. ADDON and LIBRARY are their paths.
const addon = require(process.env.ADDON);
// The bindings in the same process need an instance of their own.
delete require.cache[process.env.ADDON];
const library = addon.open(process.env.LIBRARY, {});
const symbol = (name) => addon.symbol(library, name);

const slots = new BigUint64Array(16);
const base = BigInt(addon.setFrame(new Uint8Array(slots.buffer)));
const shapeOf = (values) => `i(${values.map(() => "i")})`;

const handlers = new Map();
let lastId = 0;
let pending = 0;
addon.listen({
  finished: (id, status, block) => handlers.get(id)({ status, block }),
  notified: (id, values) => handlers.get(id)(values),
});
process.once("exit", () => addon.drain());

function call(name, ...values) {
  slots.set(values.map(BigInt));
  return addon.bind(symbol(name), shapeOf(values))();
}

/** Calls a function that has one output on the strand, and gives that. */
function askStrand(name, ...context) {
  slots[0] = base + 120n;
  addon.bindOnStrand(symbol(name), "i(i)", ...context)();
  return slots[15];
}

function inBackground(name, values = [], options = {}) {
  const id = ++lastId;
  const block = new Uint8Array(BigUint64Array.from([...values, 0], BigInt).buffer);
  const request = { address: symbol(name), shape: shapeOf(values), block, relocations: new Uint32Array() };
  addon.callInBackground(id, { ...request, setContext: 0n, context: 0n, drain: false, ...options });
  addon.keepAlive(++pending > 0);
  return new Promise((resolve) => handlers.set(id, resolve)).finally(() => addon.keepAlive(--pending > 0));
}

function tokenFor(handler) {
  handlers.set(++lastId, handler);
  return addon.callbackToken(lastId);
}

function allocate(size) {
  call("allocate", base + 120n, size);
  return slots[15];
}

function copyPlan(threads, pieceBytes) {
  const blockBytes = 3 * pieceBytes;
  return {
    functions: {
      memcpyHtoDAsync: symbol("copy"),
      memcpyDtoHAsync: symbol("copy"),
      eventRecord: symbol("succeed"),
      eventQuery: symbol("succeed"),
    },
    stream: 0n,
    events: new BigUint64Array(3),
    blocks: BigUint64Array.from({ length: threads }, () => allocate(blockBytes + 1)),
    blockBytes,
    pieceBytes,
    piecesPerTransfer: 2,
    pastCaches: threads % 2 === 1,
    threads,
  };
}

const newLease = () => new BigUint64Array(new SharedArrayBuffer(8, { maxByteLength: 8 }));

/** Starts some of everything that runs on another thread, and keeps copying. */
function keepBusy() {
  inBackground("query", [], { repeatWhile: 600, drain: true });
  inBackground("sleep_for", [60_000]);
  const sleepAgain = () => inBackground("sleep_for", [2], { drain: true }).then(sleepAgain);
  sleepAgain();
  const sleepOnStrand = () =>
    inBackground("sleep_for", [2], { drain: true, onStrand: true }).then(sleepOnStrand);
  sleepOnStrand();
  call(
    "notify_from_thread",
    addon.notifier(0, [0, -1]),
    tokenFor(() => {}),
  );
  const [plan, device, array] = [copyPlan(3, 65536), allocate(1 << 20), new Uint8Array(1 << 20)];
  setInterval(() => addon.copyStaged(plan, false, device, array), 1);
}

module.exports = {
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
};
