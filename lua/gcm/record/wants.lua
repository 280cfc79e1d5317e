-- Sorts the names of wanted events by who records them.
local runtimes = require "gcm.record.runtimes"

---@class gcm.Wants
---@field events string[] the kernel's counters and tracepoints
---@field providers string[] .NET's
---@field flight_events string[] JFR's
---@field allocations? boolean
---@field requests? boolean a server's requests, from the kernel's events
---@field locks? boolean the runtimes' waits for locks
---@field stacks? boolean
---@field runtimes? table<string, true> only these are turned on

local wants = {}

-- The uniform events that are recorded only when they are asked for, each with its switch.
local UNIFORM = { ["gc.alloc"] = "allocations", request = "requests", ["lock.wait"] = "locks" }

---@param name string
---@return "allocations"|"requests"|"locks"|"provider"|"flight"|nil kind nil for a counter or a tracepoint
---@return string? name as the runtime knows it
function wants.of_runtime(name)
  local provider = name:match("^(%u[%w_.-]*)/[%u*][%w/*]*$")
  if UNIFORM[name] then
    return UNIFORM[name]
  elseif provider then
    return "provider", provider
  elseif name:find("^%l[%w_.]*%.%u[%w_]*$") then
    return "flight", name
  end
  return nil
end

---@param list string
---@return table<string, true>?
---@return string? why not
local function chosen_runtimes(list)
  local known, chosen = " none " .. table.concat(runtimes.NAMES, " ") .. " ", {}
  for name in (list .. ","):gmatch("(.-),") do
    if not known:find(" " .. name .. " ", 1, true) then
      return nil, ("--runtime takes %s or none, not `%s`"):format(table.concat(runtimes.NAMES, ", "), name)
    end
    chosen[name] = true
  end
  return chosen
end

---@param events string[] each as it follows -e
---@param stacks boolean?
---@param only string? as it follows --runtime
---@return gcm.Wants?
---@return string? why not
function wants.new(events, stacks, only)
  local all = { events = {}, providers = {}, flight_events = {}, stacks = stacks }
  local lists, seen = { provider = all.providers, flight = all.flight_events }, {}
  if only then
    local chosen, why = chosen_runtimes(only)
    if not chosen then
      return nil, why
    end
    all.runtimes = chosen
  end
  for _, event in
    ipairs(#events > 0 and require("gcm.counters.spelling").split(table.concat(events, ",")) or {})
  do
    local kind, name = wants.of_runtime(event)
    if UNIFORM[event] then
      all[UNIFORM[event]] = true
    elseif not seen[name or event] then
      seen[name or event] = true
      table.insert(lists[kind] or all.events, name or event)
    end
  end
  return all
end

return wants
