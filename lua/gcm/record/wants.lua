-- Sorts the names of wanted events by who records them.
local shipped = require "gcm.util.runtimes"
local tables = require "gcm.util.tables"

---@class gcm.Wants
---@field events string[] the kernel's counters and tracepoints
---@field providers string[] .NET's
---@field flight_events string[] JFR's
---@field allocations? boolean
---@field requests? boolean a server's requests, from the kernel's events
---@field locks? boolean the runtimes' waits for locks
---@field stacks? boolean
---@field is_followed? boolean by `gcm watch`, for which JFR's chunks come too late
---@field pprof? gcm.PprofEndpoint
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
---@param own table<string, any> the runtimes that scripts describe
---@return table<string, true>?
---@return string? why not
local function chosen_runtimes(list, own)
  local known, chosen = tables.append(tables.copy(shipped.NAMES), tables.sorted_keys(own)), {}
  for name in (list .. ","):gmatch("(.-),") do
    if name ~= "none" and not tables.find(known, name) then
      local refusal = "--runtime takes %s or none, not `%s`; a script on GCM_PATH can add a runtime"
      return nil, refusal:format(table.concat(known, ", "), name)
    end
    chosen[name] = true
  end
  return chosen
end

---@param options gcm.RecordOptions
---@return gcm.Wants?
---@return string? why not
function wants.new(options)
  local events, only = options.events or {}, options.runtimes
  local all = { events = {}, providers = {}, flight_events = {}, stacks = options.stacks }
  local lists, seen = { provider = all.providers, flight = all.flight_events }, {}
  if only then
    local chosen, why = chosen_runtimes(only, options.own_runtimes or {})
    if not chosen then
      return nil, why
    end
    all.runtimes = chosen
  end
  if options.pprof then
    local endpoint, why = require("gcm.record.runtimes.go.pprof").parse(options.pprof)
    if not endpoint then
      return nil, why
    end
    all.pprof = endpoint
  end
  if events[1] then
    events = require("gcm.counters.spelling").split(table.concat(events, ","))
  end
  for _, event in ipairs(events) do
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
