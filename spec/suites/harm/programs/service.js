// The service of services.lua, which says what it does.
const fs = require('fs');
const { GCProfiler } = require('v8');

const openMarks = () => fs.openSync(process.env.GCM_MARKS || '/dev/null', 'w');
let marks = openMarks();
let hasWorked = false;

function work() {
  const profiler = new GCProfiler();
  profiler.start();
  for (let n = 0; n < 2e6; n++) globalThis.garbage = Array(50);
  fs.writeFileSync('count', `${profiler.stop().statistics.length}\n`);
  marks = openMarks();
  console.log('worked');
}

process.on('SIGTERM', () => {
  console.log('terminated');
  process.exit(7);
});
console.error('to standard error');
console.log('started');
setInterval(() => {
  globalThis.gc();
  fs.writeSync(marks, 'begin\nend\n');
  if (!hasWorked && fs.existsSync('work')) {
    hasWorked = true;
    work();
  }
}, 50);
