// A file, not --eval, so that Node's module loader has started before the clock does.
const start = performance.now();
await import(process.argv[2]);
const elapsed = performance.now() - start;
console.log(String(elapsed / 1e3));
