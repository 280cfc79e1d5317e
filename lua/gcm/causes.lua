-- What a stall's or a pause's time can be put down to. The metrics copy this table into their results,
-- so a writer needs no list of its own.
local causes = {}

---@class gcm.Cause
---@field name string
---@field phrase string completes "the time was spent …"
---@field title? string heads a finding, where the phrase would not do
---@field color? string "#rrggbb"; a writer picks one where it is absent
---@field event? string a type whose spans are this cause's time, whatever the threads did meanwhile
---@field one_thread? boolean such a span holds up the event's thread, not its whole process
---@field help? string for its value, where the phrase does not say enough
---@field advice? string

---The causes of stalls, in the order in which they are drawn.
---@type gcm.Cause[]
causes.of_stalls = {
  {
    name = "gc",
    title = "garbage collection",
    phrase = "held up by the garbage collector",
    advice = "`gcm run diagnose why` tells what made the collections slow.",
  },
  {
    name = "safepoint",
    title = "safepoints",
    phrase = "stopped by the runtime, not for GC",
    advice = "Look for what asks for it, such as jcmd, a profiler or a monitoring agent.",
  },
  {
    name = "stopped",
    title = "a stopped process",
    phrase = "stopped by a signal, a debugger or a freezer",
    advice = "Find what sends SIGSTOP, attaches to the process or freezes its cgroup.",
  },
  {
    name = "throttled",
    title = "CPU throttling",
    phrase = "throttled by the cgroup's CPU quota",
    advice = "Raise or remove the CPU limit (cpu.max).",
  },
  {
    name = "cpu_wait",
    phrase = "waiting for a CPU",
    advice = "Give the process more CPUs, or move other work away; `gcm run sched-latency` lists the waits.",
  },
  {
    name = "io",
    title = "waiting for a disk or the kernel",
    phrase = "waiting for a disk or in the kernel",
    advice = "Move that work out of the way of requests, and out of any lock that they take.",
  },
  {
    name = "running",
    title = "long work",
    phrase = "running",
    advice = "Shorten that work, or move it out of the way of requests.",
  },
  {
    name = "sleeping",
    title = "sleeping while others wait",
    phrase = "sleeping",
    advice = "It waited for a timer or for something that was not recorded; let it hold no lock meanwhile.",
  },
  { name = "unknown", title = "unexplained stalls", phrase = "in a way that the trace cannot tell" },
}

---@type table<string, gcm.Cause>
causes.named = {}
for _, cause in ipairs(causes.of_stalls) do
  causes.named[cause.name] = cause
end

---The parts of a pause that `why` tells apart. They add up to it, but for `safepoint`.
---@type gcm.Cause[]
causes.of_pauses = {
  { name = "running", phrase = "in the collector's own work" },
  causes.named.cpu_wait,
  {
    name = "throttled",
    phrase = causes.named.throttled.phrase,
    help = "throttled: an estimate from cpu.stat",
  },
  causes.named.io,
  causes.named.stopped,
  { name = "suspending", phrase = "waiting for the application's threads to halt" },
  causes.named.unknown,
  {
    name = "safepoint",
    phrase = "waiting for the application's threads to reach the safepoint",
    help = "before the pause, outside the sum",
  },
}

---Adds a cause of stalls. Call it at the top level of a file on GCM_PATH.
---@param cause gcm.Cause
function causes.add(cause)
  local is_whole = type(cause) == "table" and type(cause.phrase) == "string" and type(cause.event) == "string"
  if not is_whole or type(cause.name) ~= "string" or not cause.name:find("^%l[%l%d_]*$") then
    error("causes.add takes {name =, phrase =, event =}, and the name is one word in lower case", 2)
  end
  local known = causes.named[cause.name]
  if known and known.event ~= cause.event then
    error(("there is a cause `%s` already"):format(cause.name), 2)
  elseif not known then
    table.insert(causes.of_stalls, #causes.of_stalls, cause)
    causes.named[cause.name] = cause
  end
end

---Declares a table that carries the causes in the result.
---@param m gcm.Metric
---@param name string
---@param list gcm.Cause[]
---@param explained gcm.Instrument a scope gets the table only if this has a value there
function causes.publish(m, name, list, explained)
  if not m:charted() then
    return
  end
  local rows = m:table(name, {
    columns = { "cause", "phrase", "color" },
    top = 1000,
    help = "the causes, in the order in which they are drawn",
  })
  m:finish(function()
    if not explained:value() then
      return
    end
    for _, cause in ipairs(list) do
      rows:add { cause = cause.name, phrase = cause.phrase, color = cause.color }
    end
  end)
end

return causes
