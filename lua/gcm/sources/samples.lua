-- The `samples` file of `gcm record`: "TIME KIND WORDS...", with "-" for what is not known.
local gcm = require "gcm"

local function detect(line)
  return line:match("^gcm samples (%d+)$")
end

local CPU_FIELDS = { "periods", "throttled_periods", "throttled_time", "usage", "quota", "period" }
local MARK_NUMBERS =
  { ops = "ops", index = "index", allocated = "allocated", time = "at", pid = "pid", tid = "tid" }

---@alias gcm.SampleParser fun(s: gcm.Source, words: string): table?

---@type gcm.SampleParser
local function memory(s, words)
  local pid, working_set, virtual, comm = words:match("^(%d+) ([%d-]+) ([%d-]+) ?(.*)$")
  return pid
    and { pid = s:number(pid), comm = comm, working_set = s:number(working_set), virtual = s:number(virtual) }
end

---@type gcm.SampleParser
local function cpu(s, words)
  local values = { words:match("^(%d+) (%d+)" .. (" ([%d-]+)"):rep(#CPU_FIELDS) .. " ?(%d*)$") }
  local e = { pid = s:number(values[1]), cgroup = values[2], cpus = s:number(values[#CPU_FIELDS + 3]) }
  for index, name in ipairs(CPU_FIELDS) do
    e[name] = s:number(values[index + 2])
  end
  return values[1] and e
end

local PRESSURE_FIELDS = { "duration", "cpu", "io", "memory", "steal" }

---@type gcm.SampleParser
local function pressure(s, words)
  local values = { words:match("^(%d+)" .. (" ([%d-]+)"):rep(#PRESSURE_FIELDS - 1) .. " (%l+)$") }
  local e = { of = values[#PRESSURE_FIELDS + 1], duration = s:number(values[1]) }
  for index = 2, #PRESSURE_FIELDS do
    e[PRESSURE_FIELDS[index] .. "_time"] = s:number(values[index])
  end
  return e.duration and e
end

---"begin" or "end", then the words of a name and any of `warmup` and the keys of MARK_NUMBERS.
---@type gcm.SampleParser
local function mark(s, words)
  local edge, rest = words:gsub("^%s*iteration ", ""):match("^%s*(%S+)(.*)$")
  local e, name = { edge = edge }, {}
  for word in (rest or ""):gmatch("%S+") do
    local key, value = word:match("^(%l+)=(.*)$")
    if word == "warmup" then
      e.warmup = true
    elseif not MARK_NUMBERS[key] then
      table.insert(name, word)
    elseif value:find("^%d+$") and s:number(value) then
      e[MARK_NUMBERS[key]] = s:number(value)
    else
      return nil
    end
  end
  e.name = #name > 0 and table.concat(name, " ") or nil
  return (edge == "begin" or edge == "end") and e or nil
end

---@type gcm.SampleParser
local function unavailable(_, words)
  local counter, reason = words:match("^(%S+) (.+)$")
  return counter and { counter = counter, reason = reason }
end

---@type gcm.SampleParser
local function traced(_, words)
  return { runtime = words }
end

---@type gcm.SampleParser
local function lack(_, words)
  return { reason = words }
end

local KINDS = {
  traced = { parse = traced, type = "gcm.traced", fields = { runtime = "text" } },
  lacks = { parse = lack, type = "gcm.lack", fields = { reason = "text" } },
  unavailable = {
    parse = unavailable,
    type = "gcm.unavailable",
    fields = { counter = "text", reason = "text" },
  },
  memory = { parse = memory, type = "gcm.memory", fields = { working_set = "bytes", virtual = "bytes" } },
  cpu = {
    parse = cpu,
    type = "gcm.cpu_stat",
    fields = {
      cgroup = "text",
      periods = "count",
      throttled_periods = "count",
      throttled_time = "ns",
      usage = "ns",
      quota = "ns",
      period = "ns",
      cpus = "count",
    },
  },
  pressure = {
    parse = pressure,
    type = "gcm.pressure",
    fields = {
      duration = "ns",
      of = "text",
      cpu_time = "ns",
      io_time = "ns",
      memory_time = "ns",
      steal_time = "ns",
    },
  },
  mark = {
    parse = mark,
    type = "gcm.mark",
    fields = {
      edge = "text",
      name = "text",
      at = "time",
      index = "id",
      ops = "count",
      allocated = "bytes",
      warmup = "boolean",
    },
  },
}

return gcm.source("gcm-samples", { detect = detect, rank = "none" }, function(s, version)
  if version ~= "1" then
    s:fail(("these samples are of version %s; they need a newer gcm"):format(version))
  end
  s:clock({ to_monotonic = 0 })
  local emitters = {}
  local ended ---@type integer|false|nil
  -- Whether there can be pauses must be known before the first event.
  for line in s:head() do
    if not emitters.traced and line:find("^%d+ traced ") then
      emitters.traced = s:event(KINDS.traced.type, KINDS.traced.fields)
    end
  end
  s:on(function(line)
    local stamp, name, words = line:match("^(%d+) (%l+) (.*)$")
    local kind, time = KINDS[name], s:number(stamp)
    local e = kind and time and select(2, s:line()) and kind.parse(s, words)
    if e then
      e.time = ended or time -- What is noted after the end does not lengthen the recording.
      emitters[name] = emitters[name] or s:event(kind.type, kind.fields)
      emitters[name](e)
    elseif name == "mark" and select(2, s:line()) then
      s:warn("marks other than `begin [NAME] [KEY=NUMBER]...` and `end ...` are left out")
    elseif name == "warning" then
      s:warn(words)
    elseif name == "recording" and time then
      s:cover(time)
      ended = words == "ends" and time
    elseif not detect(line) then
      s:unreadable()
    end
  end)
  s:finish(function()
    if not ended then
      s:cut("the recording (was `gcm record` killed, or is it still running?)")
    end
  end)
end)
