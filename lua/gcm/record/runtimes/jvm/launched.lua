-- Reads the logs and JFR files that the command's JVMs write to the spool.
local Flight = require "gcm.record.runtimes.jvm.flight"
local commands = require "gcm.record.runtimes.jvm.commands"
local perf_maps = require "gcm.record.runtimes.perf_maps"
local samples = require "gcm.record.samples"

local SHARED_LOG = "processes %d and %d are JVMs with the same pid in their namespaces, and started at the "
  .. "same instant, so they share one log: its pauses are all counted, but cannot be told apart"

---A JVM that was started with gcm's options.
---@class gcm.LaunchedJvm
---@field writer gcm.TraceWriter
---@field pid string in its own namespace
---@field append? fun(data: string) to its log
---@field log? gcm.SpooledFile the latest part
---@field flight? gcm.JfrRecording

---A JVM moves an existing log out of its way, so two share one only if both look before either opens it.
---@param session gcm.RecordSession
---@param spooled gcm.SpooledFile
---@param pid integer in the JVM's own namespace
---@return gcm.TraceWriter
local function writer_of(session, spooled, pid)
  session:look_around()
  local holders = session.traces:holders_of(spooled, pid)
  if not holders[2] then
    return holders[1] or session.traces:writer_of(spooled, pid)
  end
  for _, member in ipairs(holders) do
    session.traces:mark(member)
  end
  local warning = SHARED_LOG:format(holders[1].pid, holders[2].pid)
  session:say(warning)
  samples.write(session, "warning", warning)
  return { pid = 0 }
end

---@param session gcm.RecordSession
---@param known gcm.LaunchedJvm[]
---@param spooled gcm.SpooledFile
---@param pid string
---@param is_log boolean
---@return gcm.LaunchedJvm
local function owner_of(session, known, spooled, pid, is_log)
  local writer = writer_of(session, spooled, tonumber(pid) --[[@as integer]])
  for index = #known, 1, -1 do
    local each = known[index]
    -- A file that nobody has open is the last part of a log that was full, or a JFR file.
    local may_follow = not is_log
      or not each.log
      or math.max(each.log.copied, each.log.file:size()) >= commands.ROTATED_SIZE
    if each.writer == writer or not writer.status and each.pid == pid and may_follow then
      return each
    end
  end
  table.insert(known, { writer = writer, pid = pid })
  return known[#known]
end

---@param launch gcm.Launch
---@param on_start fun(member: gcm.Member) sees each JVM that is alive when its log appears
---@return gcm.SpoolOpener
return function(launch, on_start)
  local session, known = launch.session, {}
  local function flight_of(owner)
    owner.flight = owner.flight or Flight.new(session, owner.writer, 0)
    return owner.flight
  end
  session:at_last(function()
    for _, owner in ipairs(known) do
      perf_maps.take(session, owner.writer, launch.command.text:find("PerfMap") ~= nil)
    end
  end)
  return function(spooled)
    local log_pid = spooled.name:match("^jvm%-(%d+)%-[%d_-]+%.log") or spooled.name:match("^jvm%-pid(%d+)%-")
    local pid = log_pid or spooled.name:match("^hotspot%-pid%-(%d+)%-")
    if not pid then
      return nil
    end
    local owner = owner_of(session, known, spooled, pid, log_pid ~= nil)
    if not log_pid then
      return commands.flight_reader(spooled, function()
        return flight_of(owner)
      end)
    elseif not owner.append and Flight.is_needed(session.wants) and owner.writer.status then
      flight_of(owner):follow()
    end
    if not owner.append and owner.writer.status then
      on_start(owner.writer --[[@as gcm.Member]])
    end
    owner.append = owner.append or session.traces:add(("jvm-%d.log"):format(owner.writer.pid), owner.writer)
    owner.log = spooled
    return { take = owner.append, bounded = not spooled.name:find("^jvm%-pid") }
  end
end
