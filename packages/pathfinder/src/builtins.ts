// Importing "node:fs" as an ES module evaluates all its lazy exports, which loads Node's streams and
// costs more than a whole search.
export const fs = process.getBuiltinModule("node:fs");
export const path = process.getBuiltinModule("node:path");
