// The line protocol of `gcm serve` under `node --test`. Node runs each test file in a process of
// its own, so the figures of a synchronous body are its own.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import v8 from "node:v8";

const heapInUse = () => v8.getHeapStatistics().used_heap_size;

// Runs `body`, and fails the test `t` if it breaks a budget.
export function withinBudget(t, body, ...budgets) {
  const profiler = new v8.GCProfiler();
  profiler.start();
  const before = heapInUse();
  const start = process.hrtime.bigint();
  body();
  const duration = process.hrtime.bigint() - start;
  let allocated = heapInUse() - before;

  // Without counters, nothing has to be said while the body runs, so all requests go at once.
  const open = ["open", "protocol=1", `name=${t.name}`, ...budgets.map((budget) => `budget=${budget}`)];
  const requests = [open.join("\t"), "begin"];
  let at = start; // V8 tells how long each pause was, but not when, so they are laid end to end.
  for (const { gcType, cost, beforeGC, afterGC } of profiler.stop().statistics) {
    const pause = BigInt(Math.round(cost * 1000));
    requests.push(`event\tevent=gc.pause\tstart=${at}\tduration=${pause}\tname=${gcType}`);
    at += pause;
    allocated += beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
  }
  requests.push(`end\tstart=${start}\tduration=${duration}\tallocated=${allocated}`);
  requests.push("close\treports=gc.pause");

  const replies = execFileSync("gcm", ["serve"], { input: requests.join("\n"), encoding: "utf8" });
  const failure = replies.match(/^fail\t(.*)$/m);
  if (failure) {
    const escapes = { n: "\n", t: "\t", r: "\r", "\\": "\\" };
    assert.fail(failure[1].replace(/\\(.)/g, (_, letter) => escapes[letter]));
  }
}
