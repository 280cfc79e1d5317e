-- `require "gcm"` for a host program in stock Lua 5.4. Scripts get lua/gcm/script/api.lua instead.
local Result = require "gcm.host.result"
local check = require "gcm.host.check"
local core = require "gcm.core"

---@class gcm
local gcm = {}

gcm.version = core.version

---@class gcm.EventList
---@field list table[]
local EventList = {}

---A trace of made-up events, each with its type in `event`. In it, an event that a script keeps
---past its handler always fails.
---@param list table[]
---@return gcm.EventList
function gcm.events(list)
  return setmetatable({ list = list }, EventList)
end

---A script given as text instead of by name or path.
---@param name string
---@param source string
---@return {name: string, source: string}
function gcm.script(name, source)
  return { name = name, source = source }
end

---@param action function
---@param ... any
---@return any outcome
---@return string? why not
local function attempt(action, ...)
  local done, outcome = pcall(action, ...)
  if done then
    return outcome
  end
  return nil, tostring(outcome)
end

---@param value any
---@return any[]
local function as_list(value)
  return type(value) == "table" and getmetatable(value) ~= EventList and not value.source and value
    or { value }
end

local ENGINE_OPTIONS =
  { memory_limit = true, time_limit = true, unrestricted = true, print = true, progress = true }

---@param engine gcm.Engine
---@param options table
local function configure(engine, options)
  for name, given in pairs(options) do
    local values = type(given) == "table" and given or { given }
    for key, value in pairs((ENGINE_OPTIONS[name] or name == "join") and {} or values) do
      local setting = type(key) == "string" and ("%s=%s"):format(key, value) or tostring(value)
      check(engine:configure(name:gsub("_", "-"), setting))
    end
  end
end

---@param engine gcm.Engine
---@param trace gcm.EventList
local function push_all(engine, trace)
  for i, event in ipairs(trace.list) do
    local fields = {}
    for name, value in pairs(event) do
      fields[name] = value
    end
    local name = fields.event or fields[1] or error(("event %d has no `event`, its type"):format(i), 0)
    fields.event, fields[1] = nil, nil
    check(engine:push(name, fields))
  end
  check(engine:read_each({}))
end

---An engine with these metrics and options. It raises errors.
---@param metrics any
---@param options table
---@return gcm.Engine
function gcm.engine(metrics, options)
  local limits = {}
  for name in pairs(ENGINE_OPTIONS) do
    limits[name] = options[name]
  end
  limits.print = limits.print or function(text)
    io.stderr:write(text)
  end
  local engine = core.new(limits)
  configure(engine, options)
  for _, metric in ipairs(as_list(metrics)) do
    check(engine:load(metric.name or metric, metric.source))
  end
  return engine
end

---Evaluates metrics on traces, each a run of its own unless `options.join` is set. The other options
---are the flags of `gcm run`, such as by = "1s" or set = {limit = "5ms"}.
---@param metrics (string|table)[]|string
---@param traces (string|gcm.EventList)[]|string|gcm.EventList
---@param options? table
---@return gcm.HostResult?
---@return string? why not
function gcm.run(metrics, traces, options)
  options, traces = options or {}, as_list(traces)
  return attempt(function()
    local engine = gcm.engine(metrics, options)
    for _, trace in ipairs(options.join and { traces } or traces) do
      if getmetatable(trace) == EventList then
        push_all(engine, trace --[[@as gcm.EventList]])
      else
        check(engine:read(as_list(trace)))
      end
    end
    return Result.of(engine)
  end)
end

---Runs a function, or a command given as its words, `warmup` times unmeasured and then
---`iterations` times, each of `ops` operations. `counters` and `metrics` are lists; the other
---options are those of gcm.run.
---@param subject function|string[]
---@param options? table
---@return gcm.HostResult?
---@return string? why not
function gcm.measure(subject, options)
  return attempt(function()
    return require "gcm.host.measure"(gcm.engine, { subject }, options or {})[1]
  end)
end

---Measures two functions or two commands in turns, so that a busy machine slows both alike. The
---options are those of gcm.measure, where `calls` is "auto" unless it is given.
---@param base gcm.Subject
---@param new gcm.Subject
---@param options? table
---@return gcm.HostResult? base
---@return gcm.HostResult|string? new or why not
function gcm.measure_in_turns(base, new, options)
  local chosen = require("gcm.util.tables").copy(options or {})
  chosen.calls = chosen.calls or "auto"
  local subjects = { base or false, new or false }
  local results, why = attempt(require "gcm.host.measure", gcm.engine, subjects, chosen)
  if not results then
    return nil, why
  end
  return results[1], results[2]
end

---Records a command's own processes and evaluates metrics on that, like `gcm run METRIC -- COMMAND`.
---@param metrics (string|table)[]|string
---@param command string[]
---@param options? table as for gcm.run
---@return gcm.HostResult?
---@return string? why not, also if the command failed
function gcm.record(metrics, command, options)
  return attempt(function()
    return require "gcm.host.record"(gcm.engine(metrics, options or {}), command)
  end)
end

---@param side gcm.Result|string
---@return gcm.Result
local function as_result(side)
  if type(side) ~= "string" then
    return side
  end
  local file <close>, why = io.open(side, "rb")
  local result, wrong = require("gcm.result.result_file").read(file and file:read("a") or error(why, 0))
  return result or error(side .. ": " .. wrong, 0)
end

---Compares two results, or the files that `--format json` wrote, as `gcm compare` does.
---@param base gcm.Result|string
---@param new gcm.Result|string
---@param options? gcm.CompareOptions
---@return gcm.Comparison?
---@return string? why not
function gcm.compare(base, new, options)
  return attempt(function()
    return require "gcm.compare"({ as_result(base) }, { as_result(new) }, options or {})
  end)
end

return gcm
