-- Go. Only gctrace can be turned on from outside, and it goes to standard error. So the command's
-- standard error becomes a pipe, but only if a Go program is in sight.
local Gctrace = require "gcm.record.runtimes.gctrace"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local go = { title = "Go" }

local BUILD_ID_NOTE = string.pack("I4", 4) .. "Go\0\0"
local MS = 1000000
-- gctrace cuts its stamps to whole milliseconds. How long lines take to arrive shows in how far they
-- disagree; a single line does not tell.
local STAMP_ERROR, LONE_LINE_DELAY, LONGEST_DELAY = 2 * MS, 100 * MS, 2000 * MS

---@param path string?
---@return boolean
local function is_go_program(path)
  local head = path and proc.head(path) or ""
  return head:sub(1, 4) == "\127ELF" and head:find(BUILD_ID_NOTE, 1, true) ~= nil
end

---@param pid integer
---@return boolean
function go.runs(pid)
  return is_go_program(("/proc/%d/exe"):format(pid))
end

---@param session gcm.RecordSession
---@return "toolchain"|"program"|nil
local function in_sight(session)
  local found = session.wants.runtimes and "program" or nil
  for _, word in ipairs(session:words()) do
    if is_go_program(session:find_program(word)) then
      if ("/" .. word):find("/go$") then
        return "toolchain"
      end
      found = "program"
    end
  end
  return found
end

---`go run` and `go test` start the program through this, which keeps the compiler's GC out.
---@param session gcm.RecordSession
---@param pipe gcm.File
local function trace_what_go_starts(session, pipe)
  local environment = session.environment
  local target = pipe:path():gsub("self", processes.self().pid)
  local script = 'export GODEBUG="${GODEBUG:+$GODEBUG,}gctrace=1"\n[ -p %s ] && exec 2>%s\nexec "$@"\n'
  local hook = session.directory:add_hook("go-exec", script:format(target, target))
  local saved = environment.GOENV
    or (environment.XDG_CONFIG_HOME or (environment.HOME or "") .. "/.config") .. "/go/env"
  environment.GOFLAGS = environment.GOFLAGS
    or ("\n" .. (proc.read_file(saved) or "")):match("\nGOFLAGS=([^\n]*)")
  session:prepend("GOFLAGS", ("'-exec=sh \"%s\"'"):format(hook), " ")
end

---Returns a function that names the process whose runtime started at about a given time.
---@param session gcm.RecordSession
---@return fun(origin: integer): integer?
local function process_finder(session)
  local tick, asleep = processes.self().tick, processes.now("boot") - processes.now()
  local started, examined, taken = {}, {}, {}
  table.insert(session.observers, function(member)
    local pid, name = member.pid, member.status.name
    if examined[member] ~= name then
      examined[member] = name
      local ticks = name ~= "go" and go.runs(pid) and proc.start_ticks(pid)
      started[member] = ticks and ticks * tick - asleep or nil
    end
  end)
  setmetatable(examined, { __mode = "k" })
  return function(origin)
    session:look_around()
    local best
    for member, time in pairs(started) do
      if not taken[member] and time <= origin and (not best or time > started[best]) then
        best = member
      end
    end
    taken[best or taken] = true
    return best and best.status.inner_id
  end
end

---@param session gcm.RecordSession
---@param show_all boolean
---@return gcm.Gctrace
local function new_splitter(session, show_all)
  local errors = assert(files.stderr())
  local find_process, directory, count = process_finder(session), session.directory, 0
  local function keep(run, text)
    if not run.file then
      local pid = find_process(run.origin)
      count = count + 1
      run.file = pid and ("go-%d.log"):format(pid) or ("go-unknown-%d.log"):format(count)
      if pid then
        directory:link(("process %s %d"):format(run.file, pid))
      end
    end
    local bound = STAMP_ERROR + math.min(run.spread or LONE_LINE_DELAY, LONGEST_DELAY)
    local link = ("origin %s %d %d"):format(run.file, run.origin, bound)
    if link ~= run.link then
      run.link = link
      directory:link(link)
    end
    directory:append(run.file, text)
  end
  session:at_close(function()
    errors:close()
  end)
  return Gctrace.new(keep, function(text)
    errors:write(text)
  end, show_all)
end

---@param session gcm.RecordSession
function go.prepare(session)
  local sight = in_sight(session)
  if not sight then
    return
  end
  local reading, writing = assert(files.pipe())
  local debug = session.environment.GODEBUG or ""
  local splitter = new_splitter(session, debug:find("gctrace=[1-9]") ~= nil)
  -- Whoever outlives the recorder must still be able to write, so `cat` takes over from it.
  local lifeline = session:leave_behind("exec cat <&1 >&2", { output = reading })
  session.streams.errors = writing
  if sight == "toolchain" then
    trace_what_go_starts(session, writing)
  else
    session.environment.GODEBUG = (debug == "" and "" or debug .. ",") .. "gctrace=1"
  end
  session.loop:receive(reading, function(data)
    splitter:feed(data or "", processes.now())
  end)
  session:at_close(function()
    local _ <close> = lifeline
    splitter:flush()
    writing:close()
    reading:close()
  end)
end

return go
