-- CPython. A sitecustomize module has each collection written to a ring in a mapped file, which is
-- read here and becomes python.log. hooks/sitecustomize.py describes the ring.
local Traces = require "gcm.record.traces"
local described = require "gcm.record.runtimes.described"
local proc = require "gcm.record.proc"

---@type gcm.RuntimeDriver
local cpython = {} ---@diagnostic disable-line: missing-fields

local HEADER, RECORD = "=BBBB", "=I4I4i8i8I4I4I4I4"
local SIZE = string.packsize(RECORD)
local SLOTS = 16384
local BATCH = 256

---@class gcm.PythonRing
---@field file gcm.File
---@field next integer the number of the record that is due, from 1
---@field line string the format of a line of the log

---Records are numbered at both ends, so that one which is half written is not taken.
---@param ring gcm.PythonRing
---@param lines string[]
---@return boolean more
local function read_batch(ring, lines)
  local slot = (ring.next - 1) % SLOTS
  local data = ring.file:read_at(SIZE + slot * SIZE, math.min(BATCH, SLOTS - slot) * SIZE) or ""
  for at = 1, #data - SIZE + 1, SIZE do
    local number, tid, start, stop, generation, collected, uncollectable, again =
      string.unpack(RECORD, data, at)
    local ahead = (number - ring.next) & 0xffffffff
    if number ~= again or ahead >= 1 << 31 or start == 0 then
      return false
    elseif ahead > 0 then
      table.insert(lines, ("lost %d\n"):format(ahead))
    end
    table.insert(lines, ring.line:format(start, stop, tid, generation, collected, uncollectable))
    ring.next = ring.next + ahead + 1
  end
  return #data >= SIZE
end

---Processes share one log, unless they are in a namespace that needs links of its own.
---@param session gcm.RecordSession
---@return gcm.SpoolOpener
local function new_opener(session)
  local shared
  local function log_of(writer)
    local has_own_clock = Traces.clock_offset(writer) ~= Traces.clock_offset({ pid = 0 })
    if has_own_clock or writer.status and writer.status.nested then
      return (session.traces:add(("python-%d.log"):format(writer.pid), writer))
    end
    shared = shared or session.traces:add("python.log", { pid = 0 })
    return shared
  end
  return function(spooled)
    local pid = math.tointeger(tonumber(spooled.name:match("^python%-(%d+)%-%d+%.ring$")))
    if not pid then
      return nil
    end
    local append = log_of(session.traces:writer_of(spooled, pid))
    local ring = { file = spooled.file, next = 1 }
    local function poll()
      local lines, head = {}, not ring.line and spooled.file:read_at(0, SIZE) or ""
      if #head == SIZE and head:byte() ~= 0 then
        local major, minor, micro, free_threaded = string.unpack(HEADER, head)
        local flags = free_threaded == 1 and "t" or ""
        lines[1] = ("gcm cpython 1 %d.%d.%d%s\n"):format(major, minor, micro, flags)
        ring.line = (free_threaded == 1 and "whole" or "gc") .. " %d %d " .. pid .. " %d %d %d %d\n"
      end
      for _ = 1, 2 * SLOTS // BATCH do
        if not ring.line or not read_batch(ring, lines) then
          break
        end
      end
      append(table.concat(lines))
    end
    return { poll = poll }
  end
end

function cpython.prepare(launch)
  described.apply(launch, {
    title = "CPython",
    -- A file called __pycache__ keeps Python from making that directory.
    files = { ["sitecustomize.py"] = require "gcm.record.hooks.sitecustomize.py", __pycache__ = "" },
    environment = { PYTHONPATH = { add = "{hooks}", separator = ":" } },
  })
  return new_opener(launch.session)
end

function cpython.why_untraced(member)
  if not (proc.variable(member.pid, "PYTHONPATH") or ""):find("gcm-hooks-", 1, true) then
    return "PYTHONPATH was replaced on the way to it; add to that variable instead"
  end
  return "it needs CPython 3.8 or later, without the options -I, -E and -S"
end

return cpython
