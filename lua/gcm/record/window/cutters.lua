-- Where each file of a recording can be cut, and what makes the piece between two cuts a whole file.
local files = require "gcm.native.files"
local nettrace = require "gcm.record.window.nettrace"
local perfdata = require "gcm.record.perfdata"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local tables = require "gcm.util.tables"

---@class gcm.Cutter
---@field scan fun(from: integer): integer the last cut in what has been written since the cut `from`
---@field head? fun(offset: integer, time: integer): string, integer? what goes before a piece that
---starts at a cut, and where to go on reading if that is not the cut itself
---@field tail? fun(offset: integer, time: integer): string what goes after a piece that ends there

---@alias gcm.NewCutter fun(track: gcm.Track, pids: table<integer, true>): gcm.Cutter?

local cutters = {}

local LONGEST_RECORD = 64 << 10

---The offset that a position capture gives in the end of a file.
---@param track gcm.Track
---@param from integer
---@param pattern string
---@return integer?
local function find_in_end(track, from, pattern)
  local first = math.max(from, track.size - LONGEST_RECORD)
  local position = track:read(first, track.size):match(pattern)
  return position and first + position - 1
end

---A log. One that gcm writes has a first line that names its format.
---@type gcm.NewCutter
local function lines(track)
  local header = track:read(0, LONGEST_RECORD):match("^gcm [^\n]*\n")
  local cutter = {}
  function cutter.scan(from)
    return find_in_end(track, from, "^.*\n()") or from
  end
  if header then
    function cutter.head()
      return header
    end
  end
  return cutter
end

local LONGEST_STAMPS = 128
local JVM_STAMPS = "^%[(%d+)ms%]%[(%d+)ns%]%[(%d+)ns%](%[%d+%]%[%d+%])(.*)$"

---The JVM's log, with the stamps that gcm asks for. A piece starts with what the JVM said of itself,
---or else with an empty line, so that it tells of no pauses even if nothing else is in it.
---@type gcm.NewCutter
local function jvm_log(track, pids)
  local cutter = assert(lines(track, pids))
  local scan, latest, described = cutter.scan, track:read(0, LONGEST_RECORD), {}
  function cutter.scan(from)
    local to = scan(from)
    for line in track:read(from, math.min(to, LONGEST_RECORD)):gmatch("[^\n]*\n") do
      if line:find("%[gc,init *%]") or line:find("%[gc *%] Using ") then
        table.insert(described, (select(5, line:match(JVM_STAMPS))))
      end
    end
    local start = track:read(from, math.min(to, from + LONGEST_STAMPS))
    latest = start:find(JVM_STAMPS) and start or latest
    return to
  end
  -- The JVM's other clocks may be those of a time namespace, so the date says how far to move them.
  function cutter.head(_, time)
    local unix, monotonic, uptime, ids = latest:match(JVM_STAMPS)
    local now = (processes.now("unix") - processes.now() + time) // 1000000
    local later = (now - unix) * 1000000
    local stamps = ("[%dms][%dns][%dns]%s"):format(now, monotonic + later, math.max(uptime + later, 0), ids)
    return stamps .. (described[1] and table.concat(described, stamps) or "[info][gc] \n")
  end
  return cutter
end

-- These kinds of line say what the whole recording has, or is without.
local LASTING, MOST_LASTING = { lacks = true, traced = true, unavailable = true }, 100

---Also notes which processes are being recorded.
---@type gcm.NewCutter
local function samples(track, pids)
  local cutter, lasting = assert(lines(track, pids)), {}
  local scan, header = cutter.scan, assert(cutter.head)(0, 0)
  function cutter.scan(from)
    local to = scan(from)
    local text = track:read(from, to)
    for pid in pairs(pids) do
      pids[pid] = files.stat("/proc/" .. pid) and true or nil
    end
    for pid in text:gmatch("%f[^\n\0]%d+ memory (%d+)") do
      pids[tonumber(pid) or 0] = true
    end
    for words, kind in text:gmatch("%f[^\n\0]%d+ (([ltu]%l+) [^\n]*)") do
      if LASTING[kind] and not tables.find(lasting, words) and #lasting < MOST_LASTING then
        table.insert(lasting, words)
      end
    end
    return to
  end
  function cutter.head(_, time)
    local parts = { header, ("%d recording begins\n"):format(time) }
    for _, words in ipairs(lasting) do
      table.insert(parts, ("%d %s\n"):format(time, words))
    end
    return table.concat(parts)
  end
  function cutter.tail(_, time)
    return ("%d recording ends\n"):format(time)
  end
  return cutter
end

-- Links to threads that have ended are forgotten once there are this many more.
local SPARE_LINKS = 10000

---A link, or a name of compiled code, holds for the whole recording. So every piece starts with all of them.
---@type gcm.NewCutter
local function links(track, pids)
  local cutter, kept = assert(lines(track, pids)), {}
  local scan, scanned, limit = cutter.scan, 0, SPARE_LINKS
  local function forget_ended_threads()
    local rest = {}
    for index, line in ipairs(kept) do
      local tid = index < #kept - SPARE_LINKS // 2 and line:match("^%l+ %d+ %d+ (%d+)\n")
      if not tid or files.stat("/proc/" .. tid) then
        table.insert(rest, line)
      end
    end
    kept = rest
    limit = #kept + SPARE_LINKS
  end
  function cutter.scan(from)
    scanned = scan(from)
    for line in track:read(from, scanned):gmatch("[^\n]*\n") do
      table.insert(kept, line)
    end
    if #kept > limit then
      forget_ended_threads()
    end
    return scanned
  end
  function cutter.head()
    return table.concat(kept), scanned
  end
  return cutter
end

---The recorder ends its description of the events, and each later write, with the end of a round.
---@type gcm.NewCutter
local function perf_data(track, pids)
  local header ---@type string?
  local function find_header()
    local start = track:read(0, track.size)
    local _, last = start:find(perfdata.END_OF_ROUND, 1, true)
    return last and start:sub(1, last)
  end
  local cutter = {}
  function cutter.scan(from)
    header = header or find_header()
    local ending = track:read(math.max(0, track.size - #perfdata.END_OF_ROUND), track.size)
    return header and ending == perfdata.END_OF_ROUND and track.size or from
  end
  function cutter.head()
    local parts = { header }
    for pid in pairs(pids) do
      table.insert(parts, perfdata.threads(pid) .. perfdata.mappings(pid))
    end
    return table.concat(parts)
  end
  return cutter
end

local EVENT_LIST = '{"traceEvents":['

---Node's trace events. Each begins with its pid and ends with its arguments.
---@type gcm.NewCutter
local function trace_events(track)
  local cutter = {}
  function cutter.scan(from)
    local ending = track:read(math.max(0, track.size - 2), track.size)
    if ending == "}}" or ending == "]}" then
      return track.size
    end
    return find_in_end(track, from, '^.*}(),{"pid"') or from
  end
  function cutter.head(offset)
    -- What follows the cut starts with a comma, so an event that says nothing goes first.
    local opening = EVENT_LIST .. '{"pid":0,"ph":"M","name":"gcm_cut","args":{}}'
    return track:read(offset - 2, offset) == "]}" and opening .. "]}" or opening
  end
  function cutter.tail(offset)
    return track:read(offset - 2, offset) == "]}" and "" or "]}"
  end
  return cutter
end

---@type {start: string, new: gcm.NewCutter}[]
local FORMATS = {
  { start = "PERFILE2", new = perf_data },
  { start = nettrace.MAGIC, new = nettrace.cutter },
  { start = EVENT_LIST, new = trace_events },
  { start = "gcm samples ", new = samples },
  { start = "gcm links ", new = links },
}

---@param track gcm.Track
---@param pids table<integer, true> the recorded processes, which the cutters of one recording share
---@return gcm.Cutter|false|nil cutter false for a format that cannot be cut; nil until it can be told
function cutters.choose(track, pids)
  local start = track:read(0, math.min(track.size, LONGEST_RECORD))
  local is_binary, has_line = start:find("\0", 1, true), start:find("\n", 1, true)
  for _, format in ipairs(FORMATS) do
    if start:sub(1, #format.start) == format.start and (has_line or not start:find("^gcm ")) then
      return format.new(track, pids)
    end
  end
  if has_line and track.path:find("/perf%-%d+%.map$") then
    return links(track, pids)
  elseif has_line and start:find(JVM_STAMPS) then
    return jvm_log(track, pids)
  elseif is_binary and #start >= #nettrace.MAGIC then
    return false
  end
  return has_line and not is_binary and lines(track, pids) or nil
end

return cutters
