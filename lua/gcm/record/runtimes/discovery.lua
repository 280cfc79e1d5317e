-- Finds out which runtime each recorded process has. One that has no trace is attached to, or else
-- the user and the recording are told why there is none and what would help.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local samples = require "gcm.record.samples"

local discovery = {}

local MS = 1000000
-- A process loads its runtime early, if at all.
local YOUNGEST, OLDEST = 40 * MS, 60000 * MS
-- The recording begins once the traces run. It waits this long for them, and not for a stopped process.
local QUICK_START, SLOW_START = 2000 * MS, 10000 * MS
local NOTICEABLY_LATE = 100 * MS

local MOST_REASONS = 3

local ONLY_FROM_START = "it can be traced only from its start, with `gcm record -- COMMAND`"
local NO_RUNTIME = "it ran no JVM, .NET, Node.js, Go or CPython for long enough to be seen; "
  .. "`stalls` and `threads` need none, and a script on GCM_PATH can add a runtime (`gcm.runtime`)"

---@param pid integer
---@return string path
local function program_of(pid)
  return ((files.read_link(("/proc/%d/exe"):format(pid)) or ""):gsub(" %(deleted%)$", ""))
end

---@param all gcm.RecordedRuntime[]
---@param pid integer
---@return gcm.RecordedRuntime?
local function runtime_of(all, pid)
  local program = program_of(pid)
  local maps = proc.read(pid, "maps") or ""
  for _, runtime in ipairs(all) do
    if
      runtime.program and program:match("[^/]*$"):find(runtime.program)
      or runtime.library and maps:find("/" .. runtime.library, 1, true)
      or runtime.driver and runtime.driver.runs and runtime.driver.runs(pid)
    then
      return runtime
    end
  end
  return nil
end

---Tells the recording that a trace is under way, and whether it has missed the beginning.
---@param session gcm.RecordSession
---@param member gcm.Member
---@param since integer when the process was first seen
local function note_attached(session, member, since)
  session.traces:mark(member)
  local late = processes.now() - math.max(session.began or math.maxinteger, since)
  if late > NOTICEABLY_LATE then
    local text = "the GC trace of process %d began %.1f s late, so its earlier pauses are not counted"
    samples.write(session, "warning", text:format(member.pid, late / 1e9))
  end
end

---@class gcm.Discovery
---@field session gcm.RecordSession
---@field all gcm.RecordedRuntime[]
---@field hooks? gcm.Hooks
---@field reasons string[] why processes have no trace
---@field attaching table<gcm.Member, true>

---Runs as a task.
---@param self gcm.Discovery
---@param runtime gcm.RecordedRuntime
---@param member gcm.Member
---@param since integer when it was first seen
local function handle(self, runtime, member, since)
  local session, driver = self.session, runtime.driver or {}
  local title = runtime.title or runtime.name
  local needs_attaching = driver.needs_attaching or function() end
  local why
  if not runtime.is_chosen then
    why = ("its trace is turned on by `--runtime %s`"):format(runtime.name)
  elseif self.hooks and not needs_attaching(session, member, self.hooks) then
    why = driver.why_untraced and driver.why_untraced(member)
    why = why or not runtime.driver and "it wrote no file to {traces}" or nil
  elseif driver.attach then
    member.is_attached = true
    why = driver.attach(session, member)
    if not why then
      note_attached(session, member, since)
    elseif proc.is_alive(member.pid) then
      session.traces:lack(member, title, why)
    end
    return
  else
    return session.traces:lack(member, title, ONLY_FROM_START)
  end
  -- This is said only if the recording ends without any trace.
  if why and #self.reasons < MOST_REASONS then
    table.insert(self.reasons, ("no GC trace of process %d (%s): %s"):format(member.pid, title, why))
  end
end

---When a process was looked at, and what was found.
---@class gcm.RuntimeSearch
---@field name string the process's
---@field since integer
---@field due integer
---@field program? string its executable, once its runtime is known

---@param self gcm.Discovery
---@param member gcm.Member
---@param search gcm.RuntimeSearch
local function examine(self, member, search)
  local now = processes.now()
  local runtime, age = runtime_of(self.all, member.pid), now - search.since
  search.due = (runtime or age > OLDEST) and math.maxinteger or now + age
  if runtime and not self.session.is_ending then
    search.program = program_of(member.pid)
    self.attaching[member] = true
    self.session.tasks:spawn(function()
      handle(self, runtime, member, search.since)
      self.attaching[member] = nil
    end)
  end
end

---@param self gcm.Discovery
---@return fun(member: gcm.Member)
local function new_observer(self)
  local session, searches = self.session, setmetatable({}, { __mode = "k" })
  return function(member)
    local now, search, name = processes.now(), searches[member], member.status.name
    if member.status.nested then
      session.traces:link_threads(member)
    end
    -- A new name means that it may have executed another program.
    if not search or search.name ~= name and search.program ~= program_of(member.pid) then
      search = { name = name, since = now, due = session.began and now + YOUNGEST or now }
      searches[member] = search
    end
    if now >= search.due and not session.began then
      examine(self, member, search)
    elseif now >= search.due then
      -- The sampler looks less often if a look takes long, so this is kept out of it.
      search.due = math.maxinteger
      session.loop:after(0, function()
        if searches[member] == search then
          examine(self, member, search)
        end
      end)
    end
  end
end

---@param members table<gcm.Member, true>
---@return boolean
local function is_any_running(members)
  for member in pairs(members) do
    if not proc.is_stopped(member.pid) then
      return true
    end
  end
  return false
end

---@param session gcm.RecordSession
---@param all gcm.RecordedRuntime[]
---@param hooks? gcm.Hooks the command's, if there is one
function discovery.start(session, all, hooks)
  local self = { session = session, all = all, hooks = hooks, reasons = {}, attaching = {} }
  table.insert(session.observers, new_observer(self))
  local function note_lack()
    local traces = session.traces
    if traces.count == 0 and not traces.is_vouched_for and not traces.is_lack_noted then
      traces.is_lack_noted = true
      local none = session.wants.runtimes and "`--runtime` named none that wrote one" or NO_RUNTIME
      local reasons = table.concat(self.reasons, "; ")
      samples.write(session, "lacks", reasons ~= "" and reasons or "the recording has no GC trace: " .. none)
    end
  end
  session:at_last(note_lack)
  if not session.options.command then
    local asked = processes.now()
    session:look_around()
    session.tasks:wait(function()
      local limit = session.has_slow_start and SLOW_START or QUICK_START
      return not is_any_running(self.attaching) or session.is_interrupted or processes.now() - asked > limit
    end)
    if not next(self.attaching) and not session.traces:has_any() then
      note_lack() -- `gcm watch` does not wait for the end.
    end
  end
end

return discovery
