// Loaded by `gcm record`. Node writes its trace only at a clean exit or when a large buffer fills,
// so a server that is ended by a signal would leave none. Changing the categories writes it too.
'use strict';
if (require('worker_threads').isMainThread) {
  const unused = require('trace_events').createTracing({ categories: ['gcm'] });
  setInterval(() => {
    unused.enable();
    unused.disable();
  }, 500).unref();
}
