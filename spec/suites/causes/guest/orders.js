// The Node counterpart of "Orders steps N"; run it with --expose-gc.
const fs = require('fs');

globalThis.book = Array.from({ length: 100000 }, (_, n) => ({ lines: [n] }));
for (let left = Number(process.argv[2]); left >= 0; left--) {
  fs.writeSync(1, 'ready\n');
  fs.readSync(0, Buffer.alloc(1));
  if (left > 0) globalThis.gc();
}
