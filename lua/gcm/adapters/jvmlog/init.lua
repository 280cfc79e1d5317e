-- JVM logs, unified or older: pauses and stalls here, collections and phases in the files beside.
local gcm = require "gcm"
local names = require "gcm.adapters.jvmlog.names"
local new_numbers = require "gcm.adapters.jvmlog.numbers"

local ZGC = "The Z Garbage Collector"
local ZGC_IS_SILENT = "ZGC prints its pauses only with -Xlog:gc* (or -Xlog:gc,gc+phases); add that flag"
local NO_GC_LINES = "the log has no lines of the collector; run the JVM with -Xlog:gc*, or up to JDK 8 with "
  .. "-XX:+PrintGCDetails"

---What the parts of the adapter know about the JVM.
---@class gcm.jvmlog.Jvm
---@field collector? string
---@field domain? integer the first pid, since later runs in the log follow it on one timeline
---@field reasons table<integer, string> of ZGC's unfinished collections, by id
---@field numbers gcm.jvmlog.Numbers

---@alias gcm.jvmlog.OnPause fun(e: gcm.Event, meaning: gcm.jvmlog.Meaning, number: integer)

local READ = { "name", "id", "before", "pid", "nested", "start", "duration", "safepoint", "user", "system" }
local WRITTEN = {
  "runtime",
  "start",
  "duration",
  "safepoint",
  "name",
  "reason",
  "collection",
  "domain",
  "user_time",
  "system_time",
}

---Names and numbers each pause, and passes it on to the parts that need more of it.
---@param a gcm.Adapter
---@param jvm gcm.jvmlog.Jvm
---@param parts gcm.jvmlog.OnPause[]
local function follow_pauses(a, jvm, parts)
  local emit = a:wants("gc.pause") and a:emitter("gc.pause", WRITTEN)
  local meanings, is_first = names.pauses, true
  local meaning ---@type gcm.jvmlog.Meaning
  local number ---@type integer
  a:on_fields(
    "jvmlog.pause",
    READ,
    function(name, id, before, pid, nested, start, duration, wait, user, system)
      meaning = meanings[name]
      number = id or jvm.numbers.of_pause(meaning, before)
      if is_first then
        is_first, jvm.domain = false, jvm.domain or pid
      end
      if emit and not nested then
        local reason = meaning.reason or jvm.reasons[number]
        emit("jvm", start, duration, wait, meaning.name, reason, number, jvm.domain, user, system)
      end
    end
  )
  for _, part in ipairs(parts) do
    a:on("jvmlog.pause", function(e)
      part(e, meaning, number)
    end)
  end
end

---Follows which collector runs, and so whether a log without pauses means none or unknown.
---@param a gcm.Adapter
---@param jvm gcm.jvmlog.Jvm
local function watch_collector(a, jvm)
  local function explain_absence()
    for _, type in ipairs { "gc.pause", "gc.phase", "gc.collection" } do
      if not a:has(type) then
        a:lacks(type, jvm.collector == ZGC and ZGC_IS_SILENT or NO_GC_LINES)
      end
    end
  end
  local function is_logged()
    a:supplies("gc.collection")
    if jvm.collector == ZGC then
      a:supplies("gc.stall")
      explain_absence()
    else
      a:supplies("gc.pause")
      a:supplies("gc.phase")
    end
  end
  a:on("jvmlog.header", is_logged)
  a:on("jvmlog.start", function(e)
    jvm.collector, jvm.domain = e.name or jvm.collector, jvm.domain or e.pid
    jvm.reasons, jvm.numbers = {}, new_numbers()
    if e.name then
      is_logged()
    end
  end)
  a:on("jvmlog.trigger", function(e)
    jvm.collector, jvm.reasons[e.id or 0] = ZGC, select(2, names.split(e.name))
    is_logged()
  end)
  a:on("jvmlog.cycle", function(e)
    jvm.collector, jvm.reasons[e.id or 0] = ZGC, nil
  end)
  a:flush(explain_absence)
end

local OPTIONS = {
  emits = { "gc.pause", "gc.collection", "gc.phase", "gc.stall" },
}

return gcm.adapter("jvmlog", OPTIONS, function(a)
  ---@type gcm.jvmlog.Jvm
  local jvm = { reasons = {}, numbers = new_numbers() }
  local parts = { a:wants("gc.phase") and require("gcm.adapters.jvmlog.phases")(a, jvm) or nil }
  if a:wants("gc.collection") then
    parts[#parts + 1] = require("gcm.adapters.jvmlog.collections")(a, jvm)
  end
  watch_collector(a, jvm)
  follow_pauses(a, jvm, parts)

  if a:wants("gc.stall") then
    a:on("jvmlog.stall", function(e)
      local domain = jvm.domain or e.pid
      a:emit(
        "gc.stall",
        { start = e.start, duration = e.duration, name = e.name, runtime = "jvm", domain = domain }
      )
    end)
  end
end)
