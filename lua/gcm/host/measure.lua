-- gcm.measure: runs a function or a command several times, and counts each run.
local Result = require "gcm.host.result"
local check = require "gcm.host.check"

local LUA_METRIC = [[
local gcm = require "gcm"
gcm.event("lua.usage", { allocated = "bytes", collections = "count" })
return gcm.metric("lua", "What the measured Lua state allocated and collected", function(m)
  m:sum("alloc.bytes", "bytes"):observe("lua.usage", "allocated")
  m:sum("gc.count", "count", { help = "finished collections" }):observe("lua.usage", "collections")
end)
]]

---The options that are not settings of the engine, with their defaults and smallest values.
local NUMBERS = { warmup = { 3, 0 }, iterations = { 10, 1 }, ops = { 1, 1 } }

---@param options table
---@return table<string, integer> numbers
---@return table settings
local function divide(options)
  local numbers, settings = {}, { by = "iteration" }
  for name, value in pairs(options) do
    settings[name] = not NUMBERS[name] and name ~= "metrics" and value or nil
  end
  for name, bounds in pairs(NUMBERS) do
    numbers[name] = math.tointeger(options[name] or bounds[1])
    if not numbers[name] or numbers[name] < bounds[2] then
      error(("gcm.measure: `%s` must be a whole number from %d up"):format(name, bounds[2]), 0)
    end
  end
  return numbers, settings
end

---@param engine gcm.Engine
---@param subject function|string[]
---@param times integer
---@param ops integer
local function run(engine, subject, times, ops)
  if type(subject) == "function" then
    return check(engine:measure(subject, times, ops))
  end
  for _ = 1, times do
    check(engine:count(subject, ops))
  end
end

---It raises errors.
---@param new_engine fun(metrics: table, options: table): gcm.Engine
---@param subject function|string[]
---@param options table
---@return gcm.HostResult
return function(new_engine, subject, options)
  local is_function = type(subject) == "function"
  if not is_function and type(subject) ~= "table" then
    error("gcm.measure takes a function, or a command as a list of words", 0)
  end
  local numbers, settings = divide(options)
  local own = is_function and { name = "lua", source = LUA_METRIC } or "memory"
  local engine = new_engine({ "duration", "counters", own, table.unpack(options.metrics or {}) }, settings)
  -- Garbage from before must not bring a collection on. This comes before the warm-up because a
  -- collection also shrinks the stack, which the first call then has to grow again.
  collectgarbage()
  if numbers.warmup > 0 then
    run(engine, subject, numbers.warmup, numbers.ops)
    check(engine:finish())
  end
  run(engine, subject, numbers.iterations, numbers.ops)
  return Result.of(engine)
end
