-- Chooses the kernel's events for a recording, and copies their ring buffers to `data`.
local Tracefs = require "gcm.runtime.record.tracefs"
local names = require "gcm.runtime.counters.names"
local perfdata = require "gcm.runtime.record.perfdata"
local proc = require "gcm.runtime.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local refusal = require "gcm.runtime.counters.refusal"
local rings = require "gcm.native.rings" ---@type gcm.NativeRings
local samples = require "gcm.runtime.record.samples"

local kernel = {}

local ESRCH = 3
local SOFTWARE, DUMMY = 1, 9
local SCHEDULER = { "sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup_new" }
local FAULTS = { "page-faults/period=64/", "major-faults/period=1/" }
local PROFILE = "cpu-clock/period=1001001/" -- not in step with timers of 1 ms
local EVERYONE = { -1 }

local LARGEST_RING, SMALLEST_RING, ALL_RINGS = 4 << 20, 64 << 10, 64 << 20
local CALM_INTERVAL, BUSY_INTERVAL = 50000000, 5000000

---Events that share ring buffers.
---@class gcm.EventSet
---@field events gcm.SampledEvent[]
---@field everyone? boolean on all CPUs, whoever runs there
---@field cpus? string
---@field rings? gcm.Rings
---@field size? integer of one ring

---@param event gcm.SampledEvent
---@param tids integer[]
---@return integer? errno nil if the kernel accepts it
local function try(event, tids)
  local opened <close>, code = rings.open({ event }, tids, event.cpus, 1, 1)
  return not opened and code or nil
end

---@param extra table
---@return gcm.SampledEvent
local function bookkeeping(extra)
  extra.name, extra.type, extra.config, extra.period = "dummy", SOFTWARE, DUMMY, 1
  extra.exclude_kernel, extra.exclude_hv = true, true
  return extra
end

---@param tracefs gcm.Tracefs?
---@param tids integer[]
---@return gcm.Tracepoint[]? events nil unless this user may trace the scheduler
local function scheduler_events(tracefs, tids)
  local events = {}
  for _, name in ipairs(SCHEDULER) do
    local event = tracefs and tracefs:event(name)
    if not event or try(event, tids) then
      return nil
    end
    table.insert(events, event)
  end
  return events
end

---The kernel's events for one counter, in user mode alone where that is all that is allowed.
---@param counter gcm.Counter
---@return gcm.SampledEvent[]?, string?
local function counter_events(counter)
  if counter.unavailable then
    return nil, counter.unavailable
  end
  local events = {}
  for _, description in ipairs(counter.events) do
    local event = { name = counter.name, period = counter.period }
    for key, value in pairs(description) do
      event[key] = value
    end
    local code = try(event, { 0 })
    if code and not counter.modes_given and not counter.needs_kernel then
      event.exclude_kernel, event.exclude_hv, event.name = true, true, counter.name .. ":u"
      code = try(event, { 0 })
    end
    if code then
      return nil, refusal.explain(code, counter)
    end
    table.insert(events, event)
  end
  return events
end

---@class gcm.KernelRequest
---@field counters gcm.Counter[]
---@field tracepoints gcm.Tracepoint[]
---@field tracefs? gcm.Tracefs

---Looks up what was asked for, before anything is started.
---@param wants gcm.Wants
---@return gcm.KernelRequest?, string?
function kernel.request(wants)
  local request = { counters = {}, tracepoints = {}, tracefs = Tracefs.find() }
  local spellings, seen = {}, {}
  for _, spelling in ipairs(wants.events) do
    local found = request.tracefs and request.tracefs:matching(spelling) or {}
    table.move(found, 1, #found, #request.tracepoints + 1, request.tracepoints)
    spellings[#spellings + 1] = #found == 0 and spelling or nil
  end
  table.move(FAULTS, 1, #FAULTS, #spellings + 1, spellings)
  spellings[#spellings + 1] = wants.stacks and PROFILE or nil
  local groups, why = names.parse(spellings)
  for _, group in ipairs(groups or {}) do
    for _, counter in ipairs(group) do
      request.counters[#request.counters + 1] = not seen[counter.name] and counter or nil
      seen[counter.name] = true
    end
  end
  return groups and request, why
end

---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@param own gcm.EventSet
---@return gcm.EventSet scheduler the set that follows the scheduler
local function add_scheduler(session, request, own)
  local everywhere = not session.options.own and scheduler_events(request.tracefs, EVERYONE)
  local events = everywhere or scheduler_events(request.tracefs, { 0 })
  if not events then
    session:say(
      "without root, the kernel tells only when these threads ran or were preempted: not who had "
        .. "the CPU instead, when they were woken, or whether they waited for a disk or were stopped"
    )
  elseif not everywhere and not session.options.own then
    session:say("the kernel refuses to trace all CPUs, so other processes are left out")
  end
  local set = everywhere and { everyone = true, events = { bookkeeping({ tasks = true }) } } or own
  own.events[1].tasks, own.events[1].switches = not everywhere, not everywhere
  for _, event in ipairs(events or {}) do
    event.stacks = session.wants.stacks and event.name == SCHEDULER[1]
    table.insert(set.events, event)
  end
  return set
end

---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@return gcm.EventSet[]
local function choose(session, request)
  local own = { events = { bookkeeping({ mappings = true }) } }
  local scheduler = add_scheduler(session, request, own)
  local sets = { own, scheduler ~= own and scheduler or nil }
  local function add(event)
    event.stacks = session.wants.stacks
    if event.cpus then
      table.insert(sets, { events = { event }, cpus = event.cpus })
    else
      table.insert(own.events, event)
    end
  end
  local taken = {}
  for _, event in ipairs(scheduler.events) do
    taken[event.name] = true
  end
  for _, tracepoint in ipairs(request.tracepoints) do
    local code = try(tracepoint, { 0 })
    if code then
      session:say(("%s is unavailable: %s"):format(tracepoint.name, refusal.explain(code)))
    elseif not taken[tracepoint.name] then
      taken[tracepoint.name] = true
      add(tracepoint)
    end
  end
  for _, counter in ipairs(request.counters) do
    local events, why = counter_events(counter)
    if not events then
      session:say(("%s is unavailable: %s"):format(counter.name, why))
      samples.note_unavailable(session, counter.name, tostring(why))
    end
    for _, event in ipairs(events or {}) do
      add(event)
    end
  end
  return sets
end

---Takes the largest rings that the limit on locked memory allows.
---@param set gcm.EventSet
---@param first_id integer
---@param threads fun(): integer[]
---@return integer? errno
local function open(set, first_id, threads)
  local machine = processes.self()
  set.size = LARGEST_RING
  while set.size * machine.cpus > ALL_RINGS and set.size > 512 << 10 do
    set.size = set.size // 2
  end
  local code, refused
  for _ = 1, 20 do
    local tids = set.everyone and EVERYONE or threads()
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
---@param sets gcm.EventSet[]
---@return gcm.SampledEvent[]? events in the order of their ids
---@return integer? errno
local function open_all(session, sets)
  local function threads()
    local tids = {}
    for pid in pairs(session.tree.members) do
      for _, tid in ipairs(proc.tids(pid)) do
        -- A main thread that has left stays listed, and can never be opened.
        local state = (proc.read(pid, "task/" .. tid .. "/stat") or ""):match(".*%) (.)")
        tids[#tids + 1] = state and state ~= "Z" and tid or nil
      end
    end
    return tids
  end
  local all = {}
  for _, set in ipairs(sets) do
    for _, event in ipairs(set.events) do
      event.inherit = not set.everyone
      event.on_exec = not set.everyone and session.options.command ~= nil
    end
    local code = open(set, #all + 1, threads)
    if code then
      return nil, code
    end
    session:at_close(function()
      set.rings:close()
    end)
    table.move(set.events, 1, #set.events, #all + 1, all)
  end
  return all
end

---Describes what was running before the recording began.
---@param session gcm.RecordSession
---@param everyone boolean?
local function describe_present(session, everyone)
  local parts = { session.wants.stacks and perfdata.kernel_mapping() or "" }
  for _, pid in ipairs(everyone and proc.pids() or {}) do
    parts[#parts + 1] = not session.tree.members[pid] and perfdata.threads(pid) or nil
  end
  for pid in pairs(session.tree.members) do
    table.insert(parts, perfdata.threads(pid) .. (session.options.pid and perfdata.mappings(pid) or ""))
  end
  session.directory:append("data", table.concat(parts))
end

---libperf cannot wait for its rings together with other files, so a timer empties them.
---@param session gcm.RecordSession
---@param sets gcm.EventSet[]
local function keep_draining(session, sets)
  local interval = BUSY_INTERVAL
  local function drain()
    local parts, busy = {}, false
    for index, set in ipairs(sets) do
      local records, fullest = set.rings:drain()
      parts[index], busy = records, busy or fullest > set.size // 8
    end
    local round = table.concat(parts)
    if round ~= "" then
      session.directory:append("data", round .. perfdata.END_OF_ROUND)
    end
    interval = busy and BUSY_INTERVAL or math.min(interval * 2, CALM_INTERVAL)
    return interval
  end
  session.loop:after(interval, drain)
  session:at_close(function()
    for _, set in ipairs(sets) do
      set.rings:enable(false)
    end
    drain()
  end)
end

---Starts the kernel's part of the recording, or says why there is none.
---@param session gcm.RecordSession
---@param request gcm.KernelRequest
function kernel.start(session, request)
  processes.allow_many_files()
  local code = try(bookkeeping({}), { 0 })
  local sets = not code and choose(session, request) or {}
  local events
  if not code then
    events, code = open_all(session, sets)
  end
  if not events then
    session:say(
      "recording without the kernel's events, so `why` and `threads` cannot tell: "
        .. refusal.explain(assert(code))
    )
    return
  end
  session.directory:append("data", perfdata.header(events, request.tracefs))
  describe_present(session, sets[2] and sets[2].everyone)
  keep_draining(session, sets)
  for _, set in ipairs(sets) do
    if not set.events[1].on_exec then
      set.rings:enable(true)
    end
  end
end

return kernel
