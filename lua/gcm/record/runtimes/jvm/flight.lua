-- Flight Recorder: what is asked of it, and the way of its chunks into the recording. The JVM keeps
-- only the latest, so they are fetched from its repository as they are finished. The rest come from
-- the file that it writes at the end.
local chunks = require "gcm.record.runtimes.jvm.chunks"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local samples = require "gcm.record.samples"
local tables = require "gcm.util.tables"

---@class gcm.JfrRecording
---@field private session gcm.RecordSession
---@field private writer gcm.TraceWriter
---@field private append fun(data: string)
---@field private events table<string, table<string, string>>
---@field private latest integer Unix ns at which the last chunk that was taken starts
---@field private repository? gcm.File
---@field private is_complete? boolean
local Flight = {}
Flight.__index = Flight

Flight.SIZE_LIMIT = "64M"

local FETCH_INTERVAL = 1000000000
local LARGEST_CHUNK = 1 << 30

-- None of these holds the environment, the command line or other processes. The last has every
-- thread's full name.
local ALWAYS = [[
  GarbageCollection YoungGarbageCollection OldGarbageCollection G1GarbageCollection GCHeapSummary
  GCPhasePause GCPhasePauseLevel1 GCPhasePauseLevel2 GCPhaseConcurrent GCPhaseConcurrentLevel1 GCCPUTime
  GCConfiguration GCHeapConfiguration MetaspaceSummary EvacuationFailed ZAllocationStall SafepointBegin
  SafepointStateSynchronization SafepointEnd ExecuteVMOperation DataLoss ThreadAllocationStatistics]]
local ALLOCATIONS = "ObjectAllocationSample ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB"
local LOCKS = "JavaMonitorEnter ThreadPark"

---@param wants gcm.Wants
---@return boolean
function Flight.is_needed(wants)
  return not wants.is_followed and (wants.allocations or wants.locks or #wants.flight_events > 0)
end

---@param wants gcm.Wants
---@param version integer?
---@return table<string, table<string, string>> settings by event
local function chosen_events(wants, version)
  local events = {}
  local function add(name, settings)
    events[name] = { enabled = "true", threshold = "0 ms", stackTrace = tostring(wants.stacks == true) }
    for key, value in pairs(settings) do
      events[name][key] = value
    end
  end
  for name in ALWAYS:gmatch("%S+") do
    add("jdk." .. name, { period = "everyChunk" })
  end
  if wants.allocations and (version or 17) >= 16 then
    add("jdk.ObjectAllocationSample", { throttle = "1000/s" })
  elseif wants.allocations then
    add("jdk.ObjectAllocationInNewTLAB", {})
    add("jdk.ObjectAllocationOutsideTLAB", {})
  end
  if wants.locks then
    for name in LOCKS:gmatch("%S+") do
      add("jdk." .. name, { threshold = "10 ms", stackTrace = "true" })
    end
  end
  -- An event heeds the settings that it has. Some are sampled by a period, and others by a throttle.
  for _, name in ipairs(wants.flight_events) do
    if name == "jdk.CPUTimeSample" then
      add(name, { throttle = "20 ms" })
    elseif name:find("Sample$") then
      add(name, { period = "20 ms", throttle = "1000/s" })
    else
      add(name, { period = "1 s" })
    end
  end
  return events
end

---@param wants gcm.Wants
---@param version integer?
---@return string text of a .jfc file
function Flight.settings(wants, version)
  local lines, events = {}, chosen_events(wants, version)
  for _, name in ipairs(tables.sorted_keys(events)) do
    local settings = {}
    for _, key in ipairs(tables.sorted_keys(events[name])) do
      table.insert(settings, ('<setting name="%s">%s</setting>'):format(key, events[name][key]))
    end
    table.insert(lines, ('<event name="%s">%s</event>\n'):format(name, table.concat(settings)))
  end
  local file = '<?xml version="1.0"?>\n<configuration version="2.0">\n%s</configuration>\n'
  return file:format(table.concat(lines))
end

---@param session gcm.RecordSession
---@param writer gcm.TraceWriter
---@param since integer Unix ns; earlier chunks are those of the JVM's own recording
---@return gcm.JfrRecording
function Flight.new(session, writer, since)
  local events = chosen_events(session.wants)
  if session.wants.allocations then
    for name in ALLOCATIONS:gmatch("%S+") do
      events["jdk." .. name] = {}
    end
  end
  local append = session.traces:add(("jvm-%d.jfr"):format(writer.pid), writer)
  local self = { session = session, writer = writer, append = append, events = events, latest = since }
  return setmetatable(self, Flight)
end

---Takes the chunks of a file that are new.
---@param file gcm.File
---@param even_unfinished? boolean
function Flight:take(file, even_unfinished)
  local asked = self.session.wants.flight_events
  -- A program's own events are on unless they are turned off, so they are in any recording.
  local function is_wanted(name)
    return self.events[name] ~= nil or not name:find("^jdk%.")
  end
  local function has_pooled_strings(name)
    return not self.events[name] or tables.find(asked, name) ~= nil
  end
  local offset = 0
  while true do
    local header = chunks.header(file:read_at(offset, chunks.HEADER_SIZE))
    if not header or not (header.is_finished or even_unfinished) or offset + header.size > file:size() then
      return
    elseif header.start > self.latest then
      local data = header.size <= LARGEST_CHUNK and file:read_at(offset, header.size)
      local filtered = data and chunks.filter(data, is_wanted, has_pooled_strings)
      self.latest = header.start
      self.append(filtered or "")
      if not filtered then
        local warning = ("a damaged chunk of process %d's JFR file is left out"):format(self.writer.pid)
        samples.write(self.session, "warning", warning)
      end
    end
    offset = offset + header.size
  end
end

---Takes the file that the JVM writes when the recording stops.
---@param file gcm.File
function Flight:complete(file)
  self:take(file)
  self.is_complete = file:size() > 0
end

---@param even_unfinished? boolean
function Flight:fetch(even_unfinished)
  if self.is_complete then
    return
  end
  local pid = self.writer.pid
  if not self.repository then
    local link = proc.find_descriptor(pid, function(path)
      return (files.read_link(path) or ""):match("^(.*/%d%d%d%d_[%d_]+)/%d%d%d%d_[%d_]+%.%l+$")
    end)
    self.repository = link and files.open(("/proc/%d/root%s"):format(pid, link), "directory")
  end
  if not self.repository then
    return
  end
  local directory = self.repository:path()
  local found = {}
  for _, name in ipairs(files.list(directory) or {}) do
    local file = name:find("%.jfr$") and files.open(directory .. "/" .. name, "shared")
    local header = file and chunks.header(file:read_at(0, chunks.HEADER_SIZE))
    found[#found + 1] = file and { file = file, start = header and header.start or 0 } or nil
  end
  table.sort(found, function(a, b)
    return a.start < b.start
  end)
  for _, chunk in ipairs(found) do
    self:take(chunk.file, even_unfinished)
    chunk.file:close()
  end
end

---Fetches chunks until the JVM ends. One that is killed writes no file, but leaves its repository.
function Flight:follow()
  local session = self.session
  session.loop:after(FETCH_INTERVAL // 4, function()
    local is_alive = proc.is_alive(self.writer.pid)
    self:fetch(not is_alive)
    return is_alive and FETCH_INTERVAL or nil
  end)
  session:at_last(function()
    self:fetch(true)
    local _ <close> = self.repository
  end)
end

return Flight
