-- Opens the kernel's events for a recording, and copies their ring buffers to `data`.
local all_threads = require "gcm.record.all_threads"
local files = require "gcm.native.files"
local multiplexing = require "gcm.record.multiplexing"
local perfdata = require "gcm.record.perfdata"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local refusal = require "gcm.counters.refusal"
local rings = require "gcm.native.rings" ---@type gcm.NativeRings
local selection = require "gcm.record.selection"
local threads = require "gcm.record.threads"

local kernel = {}

local ESRCH = 3
local LARGEST_RING, SMALLEST_RING, ALL_RINGS = 4 << 20, 64 << 10, 64 << 20
local CALM_INTERVAL, BUSY_INTERVAL = 100000000, 5000000

---@param tree gcm.Tree
---@return integer[] tids
local function living_threads(tree)
  local tids = {}
  for pid in pairs(tree.members) do
    for _, tid in ipairs(proc.tids(pid)) do
      -- A main thread that has left stays listed, and can never be opened.
      local state = (proc.read(pid, "task/" .. tid .. "/stat") or ""):match(".*%) (.)")
      if state and state ~= "Z" then
        table.insert(tids, tid)
      end
    end
  end
  return tids
end

---Opens a set with the largest rings that the limit on locked memory allows.
---@param set gcm.EventSet
---@param first_id integer
---@param tree gcm.Tree
---@return integer? errno
local function open(set, first_id, tree)
  local machine = processes.self()
  set.size = LARGEST_RING
  while set.size * machine.cpus > ALL_RINGS and set.size > 512 << 10 do
    set.size = set.size // 2
  end
  local code, refused
  for _ = 1, 20 do
    local tids = set.everyone and selection.EVERYONE or living_threads(tree)
    if #tids == 0 then
      return ESRCH
    end
    set.rings, code, refused = rings.open(set.events, tids, set.cpus, first_id, set.size // machine.page_size)
    if set.rings then
      return nil
    elseif refused > #set.events and set.size > SMALLEST_RING then
      set.size = set.size // 2
    elseif code ~= ESRCH then -- else a thread ended meanwhile
      break
    end
  end
  return code
end

---@param session gcm.RecordSession
---@param set gcm.EventSet
---@param first_id integer
---@return integer? errno
local function open_for_all_threads(session, set, first_id)
  if set.everyone then
    return open(set, first_id, session.tree)
  end
  local code, is_complete = all_threads.open {
    threads = function()
      return living_threads(session.tree)
    end,
    open = function()
      return open(set, first_id, session.tree)
    end,
    close = function()
      set.rings:close()
    end,
  }
  if not code and not is_complete then
    session:say("threads kept starting while gcm attached, so some events of those threads may be missing")
  end
  return code
end

---@param session gcm.RecordSession
---@param sets gcm.EventSet[]
---@return gcm.SampledEvent[]? events in the order of their ids
---@return integer? errno
local function open_all(session, sets)
  local all = {}
  for _, set in ipairs(sets) do
    for _, event in ipairs(set.events) do
      event.inherit = not set.everyone
      event.on_exec = not set.everyone and session.options.command ~= nil
    end
    local code = open_for_all_threads(session, set, #all + 1)
    if code then
      return nil, code
    end
    table.move(set.events, 1, #set.events, #all + 1, all)
  end
  return all
end

---Describes what was running before the recording began.
---@param session gcm.RecordSession
---@param everyone boolean?
local function describe_present(session, everyone)
  local parts = { perfdata.kernel_mapping() }
  if everyone then
    for _, pid in ipairs(proc.pids()) do
      if not session.tree.members[pid] then
        table.insert(parts, perfdata.threads(pid))
      end
    end
  end
  for pid in pairs(session.tree.members) do
    table.insert(parts, perfdata.threads(pid) .. (session.options.pid and perfdata.mappings(pid) or ""))
  end
  session.directory:append("data", table.concat(parts) .. perfdata.END_OF_ROUND)
end

---Returns a function that writes a round of records. Those that find no room count as lost.
---@param session gcm.RecordSession
---@return fun(records: string)
local function round_writer(session)
  local dropped = 0
  return function(records)
    local loss = dropped > 0 and perfdata.loss(dropped) or ""
    if session.directory:append("data", loss .. records .. perfdata.END_OF_ROUND) == false then
      dropped = dropped + perfdata.count_records(records)
    else
      dropped = 0
    end
  end
end

---libperf cannot wait for its rings together with other files, so a timer empties them.
---@param session gcm.RecordSession
---@param sets gcm.EventSet[]
local function keep_draining(session, sets)
  local interval, write = BUSY_INTERVAL, round_writer(session)
  local function drain()
    local round, busy = "", false
    local calm = CALM_INTERVAL
    for _, set in ipairs(sets) do
      local records, fullest = set.rings:drain()
      round = round .. records
      busy = busy or fullest > set.size // 8
      if set.size < LARGEST_RING then
        calm = CALM_INTERVAL // 2
      end
    end
    if round ~= "" then
      write(round)
    end
    interval = busy and BUSY_INTERVAL or math.min(interval * 2, calm)
    return interval
  end
  session.loop:after(interval, drain)
  session:at_close(function()
    for _, set in ipairs(sets) do
      set.rings:enable(false)
    end
    drain()
    local lost = 0
    for _, set in ipairs(sets) do
      lost = lost + set.rings:lost()
    end
    if next(session.tree.members) then
      write(perfdata.moment())
    end
    -- A followed recording is cut into pieces, and the sum would be charged to the last one.
    write(session.options.followed and "" or perfdata.total_loss(lost))
  end)
end

---The kernel takes tens of milliseconds over the last close of each tracepoint. A child inherits
---the descriptors, and waits for that in the user's place.
---@param session gcm.RecordSession
---@param sets gcm.EventSet[]
local function close_all(session, sets)
  local nowhere <close> = files.open("/dev/null", "write")
  local _ <close> = session:leave_behind("", { output = nowhere, errors = nowhere })
  for _, set in ipairs(sets) do
    if set.rings then
      set.rings:close()
    end
  end
end

---@param events gcm.SampledEvent[]
---@param name string
---@return boolean
local function has_event(events, name)
  for _, event in ipairs(events) do
    if event.name == name then
      return true
    end
  end
  return false
end

---Starts the kernel's part of the recording, or says why there is none.
---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@param on_open fun() runs once the slow work is done, before anything is recorded
function kernel.start(session, request, on_open)
  processes.allow_many_files()
  local sets, code = selection.choose(session, request)
  local events
  if sets then
    session:at_close(function()
      close_all(session, sets)
    end)
    events, code = open_all(session, sets)
  end
  for _, trial in ipairs(request.trials) do
    trial:close()
  end
  on_open()
  if not sets or not events then
    local outcome = threads.start(session) and "the threads' states are estimates from /proc"
      or "`why` and `threads` cannot tell"
    local why = refusal.explain(assert(code))
    session:say(("recording without the kernel's events, so %s: %s"):format(outcome, why))
    return
  end
  if not has_event(events, "sched:sched_switch") then
    threads.start(session)
  elseif session.options.pid then
    require("gcm.record.stuck").describe(session)
  end
  session.directory:append("data", perfdata.header(events, request.tracefs))
  describe_present(session, sets[2] and sets[2].everyone)
  keep_draining(session, sets)
  multiplexing.check(session, sets[1])
  for _, set in ipairs(sets) do
    if not set.events[1].on_exec then
      set.rings:enable(true)
    end
  end
end

return kernel
