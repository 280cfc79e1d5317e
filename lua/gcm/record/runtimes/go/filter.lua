-- Makes the command's standard error a pipe. Go's gctrace lines go to the recording, and the rest on.
local Gctrace = require "gcm.record.runtimes.go.gctrace"
local files = require "gcm.native.files"
local is_go_program = require "gcm.record.runtimes.go.is_program"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local filter = {}

local MS = 1000000
-- gctrace cuts its stamps to whole milliseconds. How long lines take to arrive shows in how far they
-- disagree; a single line does not tell.
local STAMP_ERROR, LONE_LINE_DELAY, LONGEST_DELAY = 2 * MS, 100 * MS, 2000 * MS

---@param pid integer
---@return boolean
local function has_gctrace(pid)
  return (proc.variable(pid, "GODEBUG") or ""):find("gctrace=1") ~= nil
    and is_go_program(("/proc/%d/exe"):format(pid))
end

---Returns a function that names the process whose runtime started at about a given time.
---@param session gcm.RecordSession
---@param pipe string its identity
---@return fun(origin: integer): gcm.Member?
local function process_finder(session, pipe)
  local tick, asleep = processes.self().tick, processes.now("boot") - processes.now()
  local started, examined, has_warned = {}, setmetatable({}, { __mode = "k" }), false
  table.insert(session.observers, function(member)
    local pid, name = member.pid, member.status.name
    if examined[member] == name then
      return
    end
    examined[member] = name
    local ticks = has_gctrace(pid) and proc.start_ticks(pid)
    local kind, errors = files.stat(("/proc/%d/fd/2"):format(pid))
    if ticks and kind and errors ~= pipe then
      if not has_warned then
        session:say(
          ("process %d has inherited gctrace, and its lines go to its own standard error"):format(pid)
        )
      end
      has_warned = true
    elseif ticks then
      started[member] = ticks * tick - asleep
    end
  end)
  return function(origin)
    session:look_around()
    local best
    for member, time in pairs(started) do
      if time <= origin and (not best or time > started[best]) then
        best = member
      end
    end
    if best then
      started[best] = nil
    end
    return best
  end
end

---@param session gcm.RecordSession
---@param pipe string its identity
---@return fun(run: gcm.GoRun, text: string)
local function new_keeper(session, pipe)
  local find_process, directory = process_finder(session, pipe), session.directory
  return function(run, text)
    if directory.failure then
      return
    elseif not run.append then
      local member = find_process(run.origin)
      local name = member and ("go-%d.log"):format(member.pid) or "go-unknown.log"
      run.append, run.file = session.traces:add(name, member or { pid = 0 })
    end
    run.append(text)
    local bound = STAMP_ERROR + math.min(run.spread or LONE_LINE_DELAY, LONGEST_DELAY)
    local link = ("origin %s %d %d"):format(run.file, run.origin, bound)
    if link ~= run.link then
      run.link = link
      directory:link(link)
    end
  end
end

---The guard goes on filtering for whoever outlives the recording.
---@param launch gcm.Launch
---@return string path that leads to the pipe while the recording lasts
function filter.start(launch)
  local session = launch.session
  local reading, writing = assert(files.pipe())
  ---@cast writing gcm.File
  local errors, has_ended = assert(files.stderr()), false
  local is_users_too = (session.environment.GODEBUG or ""):find("gctrace=[1-9]") ~= nil
  local splitter = Gctrace.new(new_keeper(session, (select(2, files.stat(writing:path())))), function(text)
    errors:write(text)
  end, is_users_too)
  session.streams.errors = writing
  session.loop:receive(reading, function(data)
    has_ended = not data
    splitter:feed(data or "", processes.now())
  end)
  session:keep_for_guard(reading)
  session:keep_for_guard(errors)
  table.insert(launch.in_guard, function()
    session.tasks:wait(function()
      return has_ended
    end)
    splitter:flush()
    errors:close()
  end)
  session:at_last(function()
    splitter:flush()
    writing:close()
    reading:close()
    errors:close()
  end)
  return (writing:path():gsub("self", processes.self().pid))
end

return filter
