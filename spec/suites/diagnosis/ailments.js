// A service with one known GC ailment.
// Usage: node --expose-gc --max-old-space-size=96 ailments.js MODE SECONDS
"use strict";

const mode = process.argv[2];
const length = Number(process.argv[3]) * 1000;
const cache = Array(mode === "small" ? 84000 : 16000).fill(null);
const kept = [];
const began = performance.now();
let turn = 0;

// An array of 120 numbers takes about 1,000 bytes.
const kilobyte = () => Array(120).fill(turn);

function serve() {
  const done = (performance.now() - began) / length;
  // The cache fills during the first quarter, which is growth but no leak.
  const filled = Math.min(cache.length, 1 + 4 * done * cache.length);
  turn++;
  for (let i = 0; i < 100; i++) globalThis.sink = kilobyte();
  for (let i = 0; i < (mode === "small" ? 200 : 20); i++) {
    cache[Math.floor(Math.random() * filled)] = kilobyte();
  }
  while (mode === "leak" && kept.length < done * 45000) kept.push(kilobyte());
  while (mode === "fatal" && kept.length < done * 200000) kept.push(kilobyte());
  if (mode === "large" && turn % 4 === 0) globalThis.sink = Buffer.allocUnsafeSlow(16 << 20);
  if (mode === "explicit" && turn % 500 === 0) globalThis.gc();
  if (done < 1) setTimeout(serve, 1);
}
serve();
