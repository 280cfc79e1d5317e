// Loaded by `gcm record`, which fills in the categories: turns on trace events, and off again once the
// recording has ended.
'use strict';

function trace() {
  // These are bound now, since a program may replace them.
  const { existsSync, renameSync } = require('fs');
  const { createTracing } = require('trace_events');
  const traces = `${__dirname}/traces`;
  if (!existsSync(traces)) return;
  const tracing = createTracing({ categories: 'CATEGORIES'.split(',') });
  const unused = createTracing({ categories: ['gcm'] });
  // Node writes its trace only at a clean exit or when a large buffer fills, so a server that is
  // ended by a signal would leave none. Changing the categories writes it too.
  function flush() {
    unused.enable();
    unused.disable();
  }
  tracing.enable();
  flush();
  const timer = setInterval(() => {
    if (existsSync(traces)) return flush();
    clearInterval(timer);
    return tracing.disable();
  }, 500).unref();
  // A process in another pid namespace may have the same pid, and would overwrite the file.
  const file = `${traces}/node-${process.pid}-1`;
  renameSync(`${file}.json`, `${file}.${process.hrtime.bigint()}.json`);
}

try {
  if (require('worker_threads').isMainThread) trace();
} catch (_) {
  // The program matters more than its recording.
}
