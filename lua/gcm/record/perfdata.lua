-- The records that a perf.data needs besides the kernel's. It is written in the pipe form, where
-- every description comes before the events, so the file can be read wherever it ends.
-- The format: tools/perf/Documentation/perf.data-file-format.txt in the kernel's sources.
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local rings = require "gcm.native.rings" ---@type gcm.NativeRings

local perfdata = {}

local MMAP, LOST, COMM, MMAP2, LOST_SAMPLES = 1, 2, 3, 10, 13
local ATTR, TRACING_DATA, FINISHED_ROUND, EVENT_UPDATE, FEATURE = 64, 66, 68, 78, 80
local MISC_KERNEL, MISC_USER = 1, 2
local FEATURE_NRCPUS, FEATURE_CLOCK_DATA = 7, 29
local UPDATE_NAME, CLOCK_MONOTONIC = 2, 1
local MAGIC = 0x32454c4946524550

---@param text string
---@return string
local function aligned(text)
  return text .. ("\0"):rep(-#text % 8)
end

---@param type integer
---@param body string
---@param misc integer?
---@return string
local function record(type, body, misc)
  return string.pack("I4I2I2", type, misc or 0, 8 + #body) .. body
end

-- What follows the pid and tid at the end of a record: the time, the CPU and the first event's id.
local TIMELESS = string.pack("I8I8I8", 0, 0, 1)

---Makes a record like the kernel's, for what was there before the recording: its time is 0.
---@param type integer
---@param misc integer
---@param pid integer
---@param tid integer
---@param body string
---@return string
local function synthesize(type, misc, pid, tid, body)
  local ids = string.pack("i4i4", pid, tid)
  return record(type, ids .. aligned(body) .. ids .. TIMELESS, misc)
end

perfdata.END_OF_ROUND = record(FINISHED_ROUND, "")

---Tells of records that the recorder has dropped until now, on any CPU.
---@param count integer
---@return string
function perfdata.loss(count)
  return record(LOST, string.pack("I8i8i4i4i8i4I4I8", 1, count, 0, 0, processes.now(), -1, 0, 1))
end

---@param records string
---@return integer
function perfdata.count_records(records)
  local count, at = 0, 1
  while at < #records do
    count = count + 1
    at = at + string.unpack("I2", records, at + 6)
  end
  return count
end

---A record with the present time, which shows that nothing happened since the last event. It repeats
---the recorder's own name.
---@return string
function perfdata.moment()
  local ids = string.pack("i4i4", processes.self().pid, processes.self().pid)
  return record(COMM, ids .. aligned("gcm\0") .. ids .. string.pack("I8I8I8", processes.now(), 0, 1))
end

---Sums up a loss at the end, as perf does. It includes what the kernel's LOST records have told.
---@param count integer
---@return string
function perfdata.total_loss(count)
  return count > 0 and record(LOST_SAMPLES, string.pack("i8i4i4", count, 0, 0) .. TIMELESS) or ""
end

---Relates the two clocks. Of a few tries, it takes the wall-clock reading that two monotonic ones
---enclose most tightly.
---@return string
local function reference_time()
  local best, unix, monotonic = math.maxinteger, 0, 0
  for _ = 1, 5 do
    local before, wall, after = processes.now(), processes.now("unix"), processes.now()
    if after - before < best then
      best, unix, monotonic = after - before, wall, (before + after) // 2
    end
  end
  return record(FEATURE, string.pack("I8I4I4I8I8", FEATURE_CLOCK_DATA, 1, CLOCK_MONOTONIC, unix, monotonic))
end

---@param tracepoints gcm.Tracepoint[]
---@param tracefs gcm.Tracefs
---@return string
local function tracing_data(tracepoints, tracefs)
  local big_endian = string.pack("I2", 1):byte() == 0
  local parts = {
    "\x17\x08\x44tracing0.6\0",
    string.pack("BBI4", big_endian and 1 or 0, string.packsize("l"), processes.self().page_size),
    string.pack("zs8", "header_page", tracefs:read("header_page") or ""),
    string.pack("zs8", "header_event", tracefs:read("header_event") or ""),
    string.pack("I4I4", 0, #tracepoints),
  }
  for _, tracepoint in ipairs(tracepoints) do
    table.insert(parts, string.pack("zI4s8", tracepoint.system, 1, tracepoint.format))
  end
  table.insert(parts, string.pack("s4s4s8", "", "", "")) -- kernel symbols, printk formats, names
  local data = aligned(table.concat(parts))
  return record(TRACING_DATA, string.pack("I4", #data)) .. data
end

---All that precedes the kernel's records. An event's id is its place in the list.
---@param events (gcm.SampledEvent|gcm.Tracepoint)[]
---@param tracefs gcm.Tracefs?
---@return string
function perfdata.header(events, tracefs)
  local parts, tracepoints = { string.pack("I8I8", MAGIC, 16) }, {}
  for id, event in ipairs(events) do
    table.insert(parts, record(ATTR, rings.attr(event) .. string.pack("I8", id)))
    if event.format then
      table.insert(tracepoints, event)
    end
  end
  local cpus = processes.self().cpus
  local last_cpu = tonumber((proc.read_file("/sys/devices/system/cpu/possible") or ""):match("(%d+)\n"))
  table.insert(
    parts,
    record(FEATURE, string.pack("I8I4I4", FEATURE_NRCPUS, (last_cpu or cpus - 1) + 1, cpus))
  )
  table.insert(parts, reference_time())
  if tracefs and #tracepoints > 0 then
    table.insert(parts, tracing_data(tracepoints, tracefs))
  end
  for id, event in ipairs(events) do
    table.insert(parts, record(EVENT_UPDATE, aligned(string.pack("I8I8z", UPDATE_NAME, id, event.name))))
  end
  return table.concat(parts)
end

---The names of a running process's threads.
---@param pid integer
---@return string
function perfdata.threads(pid)
  local parts = {}
  for _, tid in ipairs(proc.tids(pid)) do
    local name = (proc.read(pid, "task/" .. tid .. "/comm") or ""):match("^(.*)\n$")
    if name then
      parts[#parts + 1] = synthesize(COMM, 0, pid, tid, name:sub(1, 15) .. "\0")
    end
  end
  return table.concat(parts)
end

local PROT_READ_EXECUTE, MAP_PRIVATE = 5, 2

---The executable mappings of a running process.
---@param pid integer
---@return string
function perfdata.mappings(pid)
  local parts = {}
  local line = "%f[^\n\0](%x+)%-(%x+) ..x. (%x+) (%x+):(%x+) (%d+) *([^\n]*)"
  for from, to, offset, major, minor, inode, path in (proc.read(pid, "maps") or ""):gmatch(line) do
    local start = tonumber(from, 16)
    local body = string.pack("i8i8i8", start, tonumber(to, 16) - start, tonumber(offset, 16))
      .. string.pack("I4I4i8i8", tonumber(major, 16), tonumber(minor, 16), tonumber(inode, 10), 0)
      .. string.pack("I4I4z", PROT_READ_EXECUTE, MAP_PRIVATE, path == "" and "//anon" or path)
    table.insert(parts, synthesize(MMAP2, MISC_USER, pid, pid, body))
  end
  return table.concat(parts)
end

---Where the kernel's code lies; nothing if its addresses are hidden from this user.
---@return string
function perfdata.kernel_mapping()
  local text = tonumber(proc.find_in_file("/proc/kallsyms", "(%x+) [Tt] _text\n") or "0", 16)
  if text == 0 then
    return ""
  end
  return synthesize(
    MMAP,
    MISC_KERNEL,
    -1,
    0,
    string.pack("i8i8i8z", text, ~text, text, "[kernel.kallsyms]_text")
  )
end

return perfdata
