-- Makes the command's standard error a pipe. Go's gctrace lines go to the recording, and the rest on.
local Gctrace = require "gcm.record.runtimes.go.gctrace"
local files = require "gcm.native.files"
local is_go_program = require "gcm.record.runtimes.go.is_program"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local samples = require "gcm.record.samples"

local filter = {}

local STRAY = "the gctrace lines of process %d are not recorded: they go to its own standard error"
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

---What is known of the Go processes that have gctrace on.
---@class gcm.GoProcesses
---@field started table<gcm.Member, integer> when those began that have written no line yet
---@field has_any? boolean one of them wrote to the filter
---@field has_stray? boolean one of them wrote elsewhere

---@param session gcm.RecordSession
---@param pipe string its identity
---@return gcm.GoProcesses
local function observe(session, pipe)
  local tick, asleep = processes.self().tick, processes.now("boot") - processes.now()
  local seen, looks = { started = {} }, setmetatable({}, { __mode = "k" })
  table.insert(session.observers, function(member)
    local pid, name = member.pid, member.status.name
    if not looks[member] or looks[member].name ~= name then
      local ticks = has_gctrace(pid) and proc.start_ticks(pid)
      looks[member] = { name = name, has_gctrace = ticks }
      seen.started[member] = ticks and ticks * tick - asleep or nil
    end
    if not looks[member].has_gctrace then
      return
    end
    -- A daemon may point its standard error elsewhere at any time.
    local kind, errors = files.stat(("/proc/%d/fd/2"):format(pid))
    if not kind then
      return
    elseif errors == pipe then
      seen.has_any = true
      return
    elseif not seen.has_stray then
      session:say(STRAY:format(pid))
      samples.write(session, "lacks", STRAY:format(pid))
    end
    seen.has_stray = true
    seen.started[member] = nil
  end)
  return seen
end

---Returns a function that names the process whose runtime started at about a given time.
---@param session gcm.RecordSession
---@param started table<gcm.Member, integer>
---@return fun(origin: integer): gcm.Member?
local function process_finder(session, started)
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
---@param seen gcm.GoProcesses
---@return fun(run: gcm.GctraceRun, text: string)
local function new_keeper(session, seen)
  local find_process, directory = process_finder(session, seen.started), session.directory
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
---@return gcm.GoProcesses
function filter.start(launch)
  local session = launch.session
  local reading, writing = assert(files.pipe())
  ---@cast writing gcm.File
  local errors, has_ended = assert(files.stderr()), false
  local is_users_too = (session.environment.GODEBUG or ""):find("gctrace=[1-9]") ~= nil
  local seen = observe(session, (select(2, files.stat(writing:path()))))
  local splitter = Gctrace.new(new_keeper(session, seen), function(text)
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
    if seen.has_any and not seen.has_stray then
      session.traces:vouch_for("go")
    end
    splitter:flush()
    writing:close()
    reading:close()
    errors:close()
  end)
  return writing:path():gsub("self", processes.self().pid), seen
end

return filter
