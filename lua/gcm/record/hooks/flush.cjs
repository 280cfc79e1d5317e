// Loaded by `gcm record`, which fills in the categories: turns on trace events, and off again once the
// recording has ended.
'use strict';

// These are bound now, since a program may replace them.
const { existsSync, mkdirSync, renameSync, rmdirSync } = require('fs');

const traces = `${__dirname}/traces`;
const file = `${traces}/node-${process.pid}-1`;

// A process in another pid namespace may have the same pid, and would overwrite the file. So they
// take turns to create it and give it a name of their own.
function createFile(create) {
  for (let tries = 0; ; tries++) {
    try {
      mkdirSync(file);
      break;
    } catch (error) {
      if (error.code !== 'EEXIST' || tries === 1000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
  try {
    create();
    renameSync(`${file}.json`, `${file}.${process.hrtime.bigint()}.json`);
  } finally {
    rmdirSync(file);
  }
}

function trace() {
  const { createTracing } = require('trace_events');
  const tracing = createTracing({ categories: 'CATEGORIES'.split(',') });
  const unused = createTracing({ categories: ['gcm'] });
  // Node writes its trace only at a clean exit or when a large buffer fills, so a server that is
  // ended by a signal would leave none. Changing the categories writes it too.
  function flush() {
    unused.enable();
    unused.disable();
  }
  createFile(() => {
    tracing.enable();
    flush();
    const timer = setInterval(() => {
      if (existsSync(traces)) return flush();
      clearInterval(timer);
      return tracing.disable();
    }, 500).unref();
  });
}

try {
  if (require('worker_threads').isMainThread) trace();
  // oxlint-disable-next-line no-unused-vars -- Node 8 cannot parse a `catch` without a name.
} catch (_) {
  // The recording is over, or cannot be reached. The program matters more.
}
