-- Chooses the kernel's events for a recording: what was asked for, as far as this user may have it.
local Tracefs = require "gcm.record.tracefs"
local names = require "gcm.counters.names"
local refusal = require "gcm.counters.refusal"
local requests = require "gcm.record.requests"
local rings = require "gcm.native.rings" ---@type gcm.NativeRings
local samples = require "gcm.record.samples"
local tables = require "gcm.util.tables"

local selection = { EVERYONE = { -1 } }

local SOFTWARE, DUMMY = 1, 9
local SCHEDULER = { "sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup_new" }
local FAULTS = { "page-faults/period=64/", "major-faults/period=1/" }
local PROFILE = "cpu-clock/period=1001001/" -- not in step with timers of 1 ms

---Events that share ring buffers.
---@class gcm.EventSet
---@field events gcm.SampledEvent[]
---@field everyone? boolean on all CPUs, whoever runs there
---@field cpus? string
---@field rings? gcm.Rings
---@field size? integer of one ring

---Closing the last user of a tracepoint takes the kernel tens of milliseconds, so what is opened
---here stays open.
---@param request gcm.KernelRequest
---@param event gcm.SampledEvent
---@param tids? integer[] this thread by default
---@return integer? errno nil if the kernel accepts it
local function try(request, event, tids)
  local opened, code = rings.open({ event }, tids or { 0 }, event.cpus, 1, 1)
  request.trials[#request.trials + 1] = opened
  return not opened and code or nil
end

---@param extra table
---@return gcm.SampledEvent
local function bookkeeping(extra)
  extra.name, extra.type, extra.config, extra.period = "dummy", SOFTWARE, DUMMY, 1
  extra.exclude_kernel, extra.exclude_hv = true, true
  return extra
end

---@param request gcm.KernelRequest
---@param tids integer[]
---@return gcm.Tracepoint[]? events nil unless this user may trace the scheduler
local function scheduler_events(request, tids)
  local events = {}
  for _, name in ipairs(SCHEDULER) do
    local event = request.tracefs and request.tracefs:event(name)
    if not event or try(request, event, tids) then
      return nil
    end
    table.insert(events, event)
  end
  return events
end

---The kernel's events for one counter, in user mode alone where that is all that is allowed.
---@param request gcm.KernelRequest
---@param counter gcm.Counter
---@return gcm.SampledEvent[]?, string?
local function counter_events(request, counter)
  if counter.unavailable then
    return nil, counter.unavailable
  end
  local events = {}
  for _, description in ipairs(counter.events) do
    local event = { name = counter.name, period = counter.period }
    for key, value in pairs(description) do
      event[key] = value
    end
    local code = try(request, event)
    if code and not counter.modes_given and not counter.needs_kernel then
      event.exclude_kernel, event.exclude_hv, event.name = true, true, counter.name .. ":u"
      code = try(request, event)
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
---@field trials gcm.Rings[] to be closed once the real ones are open

---Looks up what was asked for, before anything is started.
---@param wants gcm.Wants
---@return gcm.KernelRequest?, string?
function selection.request(wants)
  local request = { counters = {}, tracepoints = {}, trials = {}, tracefs = Tracefs.find() }
  local spellings, seen = {}, {}
  for _, spelling in ipairs(wants.events) do
    local found = request.tracefs and request.tracefs:matching(spelling) or {}
    tables.append(request.tracepoints, found)
    if #found == 0 then
      table.insert(spellings, spelling)
    end
  end
  tables.append(spellings, FAULTS)
  if wants.stacks then
    table.insert(spellings, PROFILE)
  end
  local groups, why = names.parse(spellings)
  for _, group in ipairs(groups or {}) do
    for _, counter in ipairs(group) do
      if not seen[counter.name] then
        table.insert(request.counters, counter)
      end
      seen[counter.name] = true
    end
  end
  return groups and request, why
end

---The kernel's stack tells a wait for a disk from one for a lock. It would double the cost of a
---switch, so it is taken only where a thread begins an uninterruptible sleep.
---@param request gcm.KernelRequest
---@param switch gcm.Tracepoint is left with the other switches
---@return gcm.Tracepoint? uninterruptible nil if the kernel cannot filter
local function split_off_uninterruptible(request, switch)
  local uninterruptible = tables.copy(switch)
  uninterruptible.filter = "prev_state == 2"
  uninterruptible.kernel_stacks = true
  if try(request, uninterruptible) then
    return nil
  end
  switch.filter = "prev_state != 2"
  return uninterruptible
end

---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@param own gcm.EventSet
---@return gcm.EventSet scheduler the set that follows the scheduler
local function add_scheduler(session, request, own)
  local everywhere = not session.options.own and scheduler_events(request, selection.EVERYONE)
  local events = everywhere or scheduler_events(request, { 0 })
  if not events then
    session:say(
      "without root, waits for a disk, stops and waits after a wakeup are estimated from /proc, "
        .. "and who woke a thread or had its CPU is unknown"
    )
  elseif not everywhere and not session.options.own then
    session:say("the kernel refuses to trace all CPUs, so other processes are left out")
  end
  local set = everywhere and { everyone = true, events = { bookkeeping({ tasks = true }) } } or own
  own.events[1].tasks, own.events[1].switches = not everywhere, not everywhere
  for _, event in ipairs(events or {}) do
    event.stacks = session.wants.stacks
    table.insert(set.events, event)
  end
  if events and not session.wants.stacks then
    set.events[#set.events + 1] = split_off_uninterruptible(request, events[1])
  end
  return set
end

---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@param own gcm.EventSet
---@param taken table<string, true> the tracepoints that are recorded already
local function add_requests(session, request, own, taken)
  local asked = session.wants.requests
  if not request.tracefs or not taken[SCHEDULER[1]] or not (asked or session.options.general) then
    return
  end
  for _, event in ipairs(requests.events(session, request.tracefs, asked)) do
    if not taken[event.name] and not try(request, event) then
      table.insert(own.events, event)
    end
  end
end

---A disk's request is completed in an interrupt, and often issued by a kernel thread. So its events
---belong to whatever runs at the time, and only a recording of all CPUs has them all.
---@param session gcm.RecordSession
---@param tracepoint gcm.Tracepoint
---@param scheduler gcm.EventSet
---@return gcm.EventSet? set if not that of the recorded threads
local function set_for(session, tracepoint, scheduler)
  if tracepoint.system ~= "block" then
    return nil
  elseif scheduler.everyone then
    return scheduler
  elseif tracepoint.name:find("_complete$") or tracepoint.name:find("_done$") then
    local warning = "most %s events are left out, as they come in an interrupt while another thread "
      .. "runs; record all CPUs, as root and without --own"
    session:say(warning:format(tracepoint.name))
    samples.write(session, "warning", warning:format(tracepoint.name))
  end
  return nil
end

---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@return gcm.EventSet[]? sets
---@return integer? errno why this user can open no events at all
function selection.choose(session, request)
  local refused = try(request, bookkeeping({}))
  if refused then
    return nil, refused
  end
  local own = { events = { bookkeeping({ mappings = true }) } }
  local scheduler = add_scheduler(session, request, own)
  local sets = { own, scheduler ~= own and scheduler or nil }
  local function add(event, set)
    event.stacks = session.wants.stacks
    if event.cpus then
      table.insert(sets, { events = { event }, cpus = event.cpus })
    else
      table.insert((set or own).events, event)
    end
  end
  local taken = {}
  for _, event in ipairs(scheduler.events) do
    taken[event.name] = true
  end
  for _, tracepoint in ipairs(request.tracepoints) do
    local code = try(request, tracepoint)
    if code then
      session:say(("%s is unavailable: %s"):format(tracepoint.name, refusal.explain(code)))
    elseif not taken[tracepoint.name] then
      taken[tracepoint.name] = true
      add(tracepoint, set_for(session, tracepoint, scheduler))
    end
  end
  add_requests(session, request, own, taken)
  for _, counter in ipairs(request.counters) do
    local events, why = counter_events(request, counter)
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

return selection
