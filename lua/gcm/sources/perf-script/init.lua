-- The output of `perf script`, with or without stacks, as the events of the perf.data behind it.
local events = require "gcm.sources.kernel_text.events"
local gcm = require "gcm"
local lines = require "gcm.sources.perf-script.lines"
local memo = require "gcm.util.memo"

local SECOND = 1000000000
local DEPTH_LIMIT = 1024
local HELD_LIMIT = 1 << 20

---Reads the first lines ahead, for the clock that `--header` describes, and to declare the events.
---@param s gcm.Source
---@param declared gcm.KernelEvents
---@param columns table<string, gcm.SourceHeader|false>
local function read_head(s, declared, columns)
  local clock = { advice = "record with `perf record -k CLOCK_MONOTONIC`, and print with `--header --ns`" }
  for line in s:head() do
    local _, _, at = events.split(line, columns)
    local event = at and lines.event(line, at)
    if event and event.fields then
      declared:emitter(event.name, event.fields, event.counter)
    elseif line:find("^# clockid: monotonic %(") then
      clock.to_monotonic = 0
    elseif line:find("^# reference time:") then
      local unix = s:number(line:match("([%d.]+) %(TOD%)"), SECOND)
      local own = s:number(line:match("%(TOD%) = ([%d.]+)"), SECOND)
      clock.to_unix, clock.unix_error = unix and own and unix - own, 1000
    end
  end
  s:clock(clock)
end

---Returns the function that emits an event, once its stack has been read.
---@param s gcm.Source
---@param declared gcm.KernelEvents
---@return fun(event: gcm.PerfScriptEvent, header: gcm.SourceHeader)
local function publisher(s, declared)
  local process_of, held = {}, {}
  local function emit(event, header)
    header.pid = header.pid or process_of[header.tid]
    declared:emitter(event.name, event.fields, event.counter)(event.fields, header)
  end

  return function(event, header)
    local fields = event.fields --[[@as table]]
    if event.name == "PERF_RECORD_LOST" then
      s:lost(fields.lost)
    elseif fields.tid and event.name:find("^PERF_RECORD_") then
      process_of[fields.tid] = fields.pid
      -- perf makes up records, at time 0, for the tasks that were there before it began.
      if header.time == 0 then
        if fields.comm and #held < HELD_LIMIT then
          table.insert(held, { event, { pid = fields.pid, tid = fields.tid, comm = fields.comm } })
        end
        return
      end
    end
    if held[1] then
      for _, early in ipairs(held) do
        early[2].time = header.time
        emit(early[1], early[2])
      end
      held = {}
    end
    emit(event, header)
  end
end

local options = {
  rank = "probes",
  detect = function(line)
    local _, _, at = events.split(line, memo(lines.columns))
    local event = at and lines.event(line, at)
    -- A bare "12 3.4: word:" is too little to go on.
    return event and event.fields and (line:find("%[%d%d%d+%]") or line:find("%.%d%d%d%d%d%d+:"))
  end,
}

return gcm.source("perf-script", options, function(s)
  local declared, columns, frames = events.new(s), memo(lines.columns), memo(lines.frame)
  read_head(s, declared, columns)
  local publish = publisher(s, declared)
  ---@type gcm.PerfScriptEvent?, gcm.SourceHeader
  local event, header

  local function add_frame(frame)
    if not (event and frame) then
      return
    elseif not header.stack then
      header.stack = {}
      event.fields.ip = event.counter and frame.address or event.fields.ip
    end
    if #header.stack < DEPTH_LIMIT then
      table.insert(header.stack, frame.name)
    end
  end

  local function flush()
    if event then
      publish(event, header)
      event = nil
    end
  end

  local function begin(line, thread, seconds, at)
    local read, time = lines.event(line, at), s:number(seconds, SECOND)
    if read and read.fields and time then
      event = read
      header = { time = time, pid = thread.pid, tid = thread.tid, cpu = thread.cpu, comm = thread.comm }
      add_frame(read.place and frames[read.place])
    elseif read then
      s:unreadable()
    end
  end

  s:on(function(line)
    local known = rawget(frames, line)
    if known then
      return add_frame(known)
    end
    local thread, seconds, at = events.split(line, columns)
    if thread then
      flush()
      begin(line, thread, seconds, at)
    elseif line:find("^\t%s*%w+ ") or line:find("^%s+%x+%f[%s\0]") and not line:find("%d%.%d+:") then
      add_frame(frames[line:sub(1, events.LINE_LIMIT)])
    elseif not line:find("^#") and not line:find("^  %S+$") then -- the latter: `-F +srcline`
      flush()
      events.reject(s, line)
    end
  end)
  s:finish(flush)
end)
