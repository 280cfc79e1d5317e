-- The uniform events: what adapters emit and metrics read, whatever the runtime.
-- lua/meta/events.lua describes the same fields to editors.

---@class gcm.EventDeclaration
---@field fields string[] each "name:unit"
---@field advice? string what to record when a trace lacks it
---@field exclusive? boolean each process takes it from one file only
---@field amount? boolean its duration is an amount of time, which scopes cut
---@field values? table<string, (string|integer)[]> all that some of its fields can be

local RECORD_GC = "record with `gcm record -- COMMAND`, or turn on the runtime's own GC trace or log"
local RECORD_SCHEDULER =
  "record with `gcm record -- COMMAND`, `perf sched record` or `perf record --switch-events`"

---@param fields string
---@param declaration table
---@return gcm.EventDeclaration
local function event(fields, declaration)
  declaration.fields = {}
  for field in fields:gmatch("%S+") do
    table.insert(declaration.fields, field)
  end
  return declaration
end

local SPAN = "start:time duration:ns "
local GC = " runtime:text domain:id"

---@type table<string, gcm.EventDeclaration>
return {
  ["gc.pause"] = event(
    SPAN
      .. "suspension:ns safepoint:ns name:text reason:text collection:id "
      .. "user_time:ns system_time:ns thread_time:ns series:text"
      .. GC,
    { exclusive = true, advice = RECORD_GC }
  ),
  ["gc.collection"] = event(
    SPAN
      .. "number:id generation:id name:text reason:text type:text compacting:boolean pause:ns "
      .. "longest_pause:ns suspension:ns final_pause:ns heap_before:bytes heap_after:bytes "
      .. "promoted:bytes cpu_time:ns spaces:table "
      .. "trigger:text heap_size:bytes allocated:bytes metaspace:bytes evacuation_failed:boolean "
      .. "old_only:boolean live:bytes"
      .. GC,
    {
      exclusive = true,
      advice = RECORD_GC,
      values = {
        generation = { 0, 1, 2 },
        type = { "blocking", "background", "foreground" },
        trigger = { "allocation", "explicit", "tool", "large", "metaspace", "periodic", "other" },
      },
    }
  ),
  ["gc.config"] = event(
    "collector:text version:text heap_limit:bytes metaspace_limit:bytes region_size:bytes" .. GC,
    { advice = RECORD_GC }
  ),
  ["gc.out_of_memory"] = event("space:text" .. GC, {
    advice = RECORD_GC,
    values = { space = { "heap", "metaspace", "other" } },
  }),
  ["gc.phase"] = event(
    SPAN .. "name:text level:id concurrent:boolean collection:id parent:text worker:boolean" .. GC,
    {
      exclusive = true,
      advice = "record with `gcm record -- COMMAND`, a JFR file or -Xlog:gc*",
    }
  ),
  ["gc.stall"] = event(SPAN .. "name:text kind:text" .. GC, {
    exclusive = true,
    values = { kind = { "allocation", "relocation", "assist" } },
    advice = "ZGC, V8's trace events and Go's execution trace report stalls",
  }),
  ["runtime.stop"] = event(SPAN .. "suspension:ns name:text" .. GC, {
    exclusive = true,
    advice = "record with `gcm record -- COMMAND`, or log a JVM's safepoints with -Xlog:safepoint",
  }),
  ["lock.wait"] = event(SPAN .. "kind:text class:text owner:id owner_name:text" .. GC, {
    advice = "record a JVM or .NET with `gcm record --for stalls`, or add Go's execution trace",
  }),
  ["request"] = event(
    SPAN .. "name:text reader:id interleaved:boolean overtaken:boolean first:boolean open:boolean",
    { advice = "record as root with `gcm record --for stalls`" }
  ),
  ["loop.delay"] = event(SPAN .. "ready:count", {
    advice = "record as root with `gcm record --for stalls`",
  }),
  ["gc.alloc"] = event("bytes:bytes size:bytes kind:text class:text" .. GC, {
    advice = "record with `gcm record --for alloc -- COMMAND`, or turn on the runtime's allocation sampling",
  }),
  ["gc.thread"] = event("role:text" .. GC, {
    advice = RECORD_GC,
    values = { role = { "pause", "concurrent", "both" } },
  }),
  ["memory.usage"] = event("working_set:bytes virtual:bytes heap:bytes", {
    advice = "record with `gcm record -- COMMAND`, which samples the process's memory",
  }),
  ["thread.interval"] = event(
    SPAN .. "state:text preempted_by:id waker:id switch:text open:boolean estimated:boolean thread:id",
    {
      amount = true,
      advice = RECORD_SCHEDULER,
      values = {
        state = { "running", "runnable", "sleeping", "io", "stopped", "unknown" },
        switch = { "preempted", "voluntary" },
      },
    }
  ),
  ["thread.name"] = event("thread:id local_pid:id local_tid:id", { advice = RECORD_SCHEDULER }),
  ["cgroup.cpu"] = event(
    "cgroup:text periods:count throttled_periods:count throttled_time:ns usage:ns quota:ns period:ns "
      .. "cpus:count",
    { advice = "record with `gcm record -- COMMAND`, which samples the cgroup's cpu.stat" }
  ),
  ["counter.sample"] = event("counter:text period:count ip:address", {
    advice = "record with `gcm record -e COUNTER -- COMMAND` or `perf record -e COUNTER`",
  }),
  ["counter.caveat"] = event("counter:text missing:text share:ratio note:text", {
    advice = "`gcm stat` and measured regions give these about the counters that they open",
  }),
  ["iteration"] = event(SPAN .. "name:text index:id ops:count allocated:bytes warmup:boolean", {
    advice = "mark iterations in the program, or name their events with --iteration",
  }),
}
