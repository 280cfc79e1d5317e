-- Events in Chrome's trace event format, which Perfetto opens.
local SEPARATOR = require("gcm.phases").SEPARATOR
local json = require "gcm.json"
local recording = require "gcm.native.recording"

---@class gcm.ChromeTrace: gcm.DumpEncoder
---@field put fun(line: string)
---@field origin? integer
---@field names table<string, string> what each process and thread was last called
---@field tracks table<string, {tid: integer, finish: integer}[]>
---@field cursors table<string, integer> where the next child of a recent phase starts
---@field cursor_count integer
---@field last_tid integer
---@field unplaced integer
---@field separator string
local Chrome = {}
Chrome.__index = Chrome

Chrome.EVENTS = "gc.pause\ngc.collection\ngc.phase\ngc.stall\niteration\nmemory.usage\nthread.interval"

-- Tracks that are no thread take ids above the kernel's highest.
local HIGHEST_TID = 1 << 22
local MOST_LANES, REMEMBERED_PHASES = 64, 10000
local TRACKS = { ["gc.pause"] = "GC pauses", ["gc.collection"] = "GC collections", iteration = "Iterations" }
local NOT_ARGUMENTS = { "event", "time", "start", "duration", "pid", "comm", "name", "stack", "args" }
local OBJECT = { __jsonobject = true }

---@param put fun(line: string)
---@return gcm.ChromeTrace
function Chrome.new(put)
  put('{"displayTimeUnit":"ms","traceEvents":[')
  local trace = { put = put, names = {}, tracks = {}, last_tid = HIGHEST_TID, unplaced = 0, separator = "" }
  trace.cursors, trace.cursor_count = {}, 0
  return setmetatable(trace, Chrome)
end

---Digits, since a float would round long times.
---@param ns number
---@return string
local function microseconds(ns)
  local whole = math.tointeger(ns // 1) or 0
  return ("%d.%03d"):format(whole // 1000, whole % 1000)
end

---@param shape string
---@param ... any
function Chrome:record(shape, ...)
  self.put(self.separator .. shape:format(...))
  self.separator = ","
end

---@param what "process"|"thread"
---@param pid integer
---@param tid integer
---@param name? string
function Chrome:name(what, pid, tid, name)
  local key = what .. tid
  if name and self.names[key] ~= name then
    self.names[key] = name
    local shape = '{"ph":"M","name":"%s_name","pid":%d,"tid":%d,"args":{"name":%s}}'
    self:record(shape, what, pid, tid, json.encode(name))
  end
end

---Slices on a track must not overlap, so one that would goes to a further lane.
---@param title string
---@param pid integer
---@param start integer
---@param finish integer
---@return integer tid
function Chrome:lane(title, pid, start, finish)
  local lanes, number = self.tracks[pid .. title] or {}, 1
  self.tracks[pid .. title] = lanes
  while lanes[number] and lanes[number].finish > start and number < MOST_LANES do
    number = number + 1
  end
  if not lanes[number] then
    self.last_tid = self.last_tid + 1
    lanes[number] = { tid = self.last_tid }
    self:name("thread", pid, self.last_tid, number == 1 and title or ("%s (%d)"):format(title, number))
  end
  lanes[number].finish = finish
  return lanes[number].tid
end

---@param fields table
---@return string
local function track_of(fields)
  if fields.event == "gc.phase" then
    return ("GC %s phases, level %d"):format(fields.concurrent and "concurrent" or "pause", fields.level or 0)
  end
  return TRACKS[fields.event] or fields.event
end

---@param fields table used up
---@return string
local function arguments(fields)
  for _, name in ipairs(NOT_ARGUMENTS) do
    fields[name] = nil
  end
  return json.encode(setmetatable(fields, OBJECT))
end

---@param fields table
---@param pid integer
---@param start integer from the origin
function Chrome:slice(fields, pid, start)
  local finish, tid = math.max(start + fields.duration, 0), fields.tid
  start = math.max(start, 0)
  if fields.event ~= "thread.interval" or not tid then
    tid = self:lane(track_of(fields), pid, start, finish)
  end
  self:record(
    '{"ph":"X","cat":%s,"name":%s,"pid":%d,"tid":%d,"ts":%s,"dur":%s,"args":%s}',
    json.encode(fields.event),
    json.encode(tostring(fields.state or fields.name or fields.reason or fields.event)),
    pid,
    tid,
    microseconds(start),
    microseconds(math.max(finish - start, 0)),
    arguments(fields)
  )
end

---Logs give some phases a length only. They are laid end to end from the start of their parent.
---@param phase table
function Chrome:place(phase)
  local process = ("%s %s "):format(phase.domain, phase.collection)
  local parent = process .. (phase.parent or "")
  if not phase.start and self.cursors[parent] then
    phase.start, phase.estimated_start = self.cursors[parent], true
    self.cursors[parent] = phase.start + phase.duration
  end
  self.cursor_count = (self.cursor_count + 1) % REMEMBERED_PHASES
  if self.cursor_count == 0 then
    self.cursors = setmetatable({}, { __index = setmetatable(self.cursors, nil) })
  end
  self.cursors[(phase.parent and parent .. SEPARATOR or process) .. (phase.name or "")] = phase.start
end

---@param fields table a copy of the event, as plain data
function Chrome:add(fields)
  local is_span = type(fields.duration) == "number"
  if is_span and fields.event == "gc.phase" then
    self:place(fields)
  end
  local time = not is_span and fields.time or fields.start or fields.startTime
  if type(time) ~= "number" then
    self.unplaced = self.unplaced + 1
    return
  end
  self.origin = self.origin or recording.describe().start or time
  local tid = math.tointeger(fields.tid)
  local pid = math.tointeger(fields.pid) or fields.event == "thread.interval" and tid or 0
  self:name("process", pid, pid, pid == tid and fields.comm or nil)
  self:name("thread", pid, tid or 0, tid and fields.comm)
  if is_span then
    return self:slice(fields, pid, time - self.origin)
  end
  local is_counter = fields.event == "memory.usage"
  self:record(
    '{"ph":"%s","name":%s,"pid":%d,"tid":%d,"ts":%s,"args":%s}',
    is_counter and "C" or "i",
    json.encode(fields.event),
    pid,
    tid or pid,
    microseconds(math.max(time - self.origin, 0)),
    arguments(is_counter and { heap = fields.heap, working_set = fields.working_set } or fields)
  )
end

---@return string? warning
function Chrome:finish()
  self.put("]}")
  if self.separator == "" and self.unplaced == 0 then
    return "the trace has no pauses, phases or thread states; --event picks other events"
  end
  return self.unplaced > 0 and ("left out, for want of a start time: %d events"):format(self.unplaced) or nil
end

return Chrome
