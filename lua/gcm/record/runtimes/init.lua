-- Turns on the language runtimes' own GC traces: in a command's environment, or by attaching.
local CommandLine = require "gcm.record.command_line"
local Guard = require "gcm.record.guard"
local Hooks = require "gcm.record.hooks"
local Spool = require "gcm.record.spool"
local described = require "gcm.record.runtimes.described"
local discovery = require "gcm.record.runtimes.discovery"
local files = require "gcm.native.files"
local marks = require "gcm.record.marks"
local proc = require "gcm.record.proc"
local shipped = require "gcm.util.runtimes"
local tables = require "gcm.util.tables"

local runtimes = {}

---What a command is started with.
---@class gcm.Launch
---@field session gcm.RecordSession
---@field hooks gcm.Hooks
---@field command gcm.CommandLine
---@field in_guard fun(users: table<integer, true>)[] tasks for the guard, once the recording has ended

---The code for a shipped runtime. `attach` and `needs_attaching` run as tasks.
---@class gcm.RuntimeDriver
---@field prepare fun(launch: gcm.Launch): gcm.SpoolOpener? sets up the environment that the command inherits
---@field runs? fun(pid: integer): boolean finds processes that the description does not
---@field attach? fun(session: gcm.RecordSession, member: gcm.Member): string? says why it failed
---@field needs_attaching? fun(session: gcm.RecordSession, member: gcm.Member, hooks: gcm.Hooks): boolean
---@field why_untraced? fun(member: gcm.Member): string? why a process of the command may write no trace

---@alias gcm.SpoolOpener fun(spooled: gcm.SpooledFile): gcm.SpoolReader? nil for another runtime's file

---@class gcm.RecordedRuntime: gcm.RuntimeDescription
---@field name string
---@field driver? gcm.RuntimeDriver
---@field is_chosen boolean

local USERS_POLL = 200000000

---A user's runtime is turned on only by name, since its environment can make the command run any code.
---@param session gcm.RecordSession
---@return gcm.RecordedRuntime[]
local function all_runtimes(session)
  local list, only, own = {}, session.wants.runtimes, session.options.own_runtimes or {}
  for _, name in ipairs(tables.sorted_keys(own)) do
    local runtime = tables.copy(own[name]) --[[@as gcm.RecordedRuntime]]
    runtime.name = name
    runtime.is_chosen = only ~= nil and only[name] == true
    table.insert(list, runtime)
  end
  for _, name in ipairs(shipped.NAMES) do
    if not (own[name] and only and only[name]) then
      local runtime = tables.copy(shipped.SHIPPED[name]) --[[@as gcm.RecordedRuntime]]
      runtime.name = name
      runtime.is_chosen = not only or only[name] == true
      runtime.driver = require("gcm.record.runtimes." .. name)
      table.insert(list, runtime)
    end
  end
  return list
end

---@param users table<integer, true>
---@return boolean
local function is_any_alive(users)
  for pid in pairs(users) do
    if proc.is_alive(pid) then
      return true
    end
    users[pid] = nil
  end
  return false
end

---Runs in the guard. Processes that outlive the recording find its hooks switched off, their pipes
---read and their traces stopped or thrown away. The hooks are removed after the last of them.
---@param launch gcm.Launch
---@param stay fun()
local function tidy_up(launch, stay)
  local session, hooks = launch.session, launch.hooks
  session.directory.failure = "the recording has ended"
  session.loop:drop_timers()
  hooks:switch_off()
  local users = hooks:users()
  for _, work in ipairs(launch.in_guard) do
    session.tasks:spawn(function()
      work(users)
    end)
  end
  if not next(users) then
    hooks:remove()
    if session.tasks:wait_for_all(Spool.INTERVAL) then
      return
    end
  end
  stay()
  local directory <close> = files.open(hooks.spool, "directory")
  local spool = directory
    and Spool.new(directory, function(spooled)
      return { bounded = spooled.name:find("%.ring$") ~= nil }
    end)
  while spool and next(users) do
    spool:turn()
    session.loop:run_until(function() end, USERS_POLL)
    users = is_any_alive(users) and users or hooks:users()
  end
  hooks:remove()
  session.tasks:wait_for_all()
end

---@param launch gcm.Launch
---@param openers gcm.SpoolOpener[]
local function follow_spool(launch, openers)
  local session = launch.session
  local directory = assert(files.open(launch.hooks.spool, "directory"))
  local spool = Spool.new(directory, function(spooled)
    for _, open in ipairs(openers) do
      local reader = open(spooled)
      if reader then
        return reader
      end
    end
    return described.read(session, spooled)
  end)
  spool:follow(session.loop)
  session:at_last(function()
    spool:turn(true)
    directory:close()
  end)
end

---@param launch gcm.Launch
local function keep_members_noted(launch)
  local session, noted = launch.session, setmetatable({}, { __mode = "k" })
  table.insert(session.observers, function(member)
    if not noted[member] then
      for _, each in pairs(session.tree.members) do
        noted[each] = true
      end
      launch.hooks:note_members(session.tree.members)
    end
  end)
end

---Every runtime is prepared for, since a wrapper may start any of them.
---@param session gcm.RecordSession
---@return string? why the command must not be run
function runtimes.prepare(session)
  local hooks = Hooks.create(session.directory.path)
  if not hooks then
    return "cannot make a directory for the runtimes' traces; set TMPDIR"
  end
  local command = CommandLine.new(assert(session.options.command), session.environment.PATH)
  local launch = { session = session, hooks = hooks, command = command, in_guard = {} }
  local guard, why
  session:at_last(function()
    local _ <close> = hooks.lock
    local _ <close> = guard
  end)
  marks.accept(session, hooks)
  local all, openers = all_runtimes(session), {}
  discovery.start(session, all, hooks)
  for _, runtime in ipairs(all) do
    if runtime.is_chosen and runtime.driver then
      openers[#openers + 1] = runtime.driver.prepare(launch)
    elseif runtime.is_chosen then
      described.apply(launch, runtime)
    end
  end
  session:keep_for_guard(hooks.lock)
  guard, why = Guard.start(session.guarded_files, function(stay)
    tidy_up(launch, stay)
  end)
  if not guard then
    hooks:remove()
    return why
  end
  keep_members_noted(launch)
  follow_spool(launch, openers)
  return nil
end

---Attaches to the session's processes, now and as they appear.
---@param session gcm.RecordSession
function runtimes.attach(session)
  discovery.start(session, all_runtimes(session))
end

return runtimes
