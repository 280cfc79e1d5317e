// Holds 40 MB, collects N times, 20 ms apart, and prints its own count of full collections.
const { PerformanceObserver, constants } = require('perf_hooks');

let count = 0;
new PerformanceObserver((list) => {
  count += list.getEntries().filter((entry) => entry.detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR).length;
}).observe({ entryTypes: ['gc'] });
globalThis.held = Buffer.alloc(40e6, 1);
console.log('started');
(function collect(left) {
  if (left === 0) return console.log('collections', count);
  globalThis.gc();
  setTimeout(collect, 20, left - 1);
})(Number(process.argv[2]));
