-- gcm.measure and gcm.measure_in_turns: run functions or commands several times, and count each run.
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

---@alias gcm.Subject function|string[]

---@class gcm.Repetition
---@field warmup integer
---@field iterations integer
---@field ops integer in one call
---@field calls integer of a function in one iteration

---The options that are not settings of the engine, with their smallest values.
local SMALLEST = { warmup = 0, iterations = 1, ops = 1, calls = 1 }

-- An iteration is long against the reading of the counters, and short against a turn on a busy CPU,
-- so that most iterations are not interrupted and the median is that of a quiet machine.
local ITERATION_SECONDS = 0.00025
local TOTAL_SECONDS = 0.1
local FEWEST_ITERATIONS = 30
local MOST_ITERATIONS = 150

---Finds how often to call a function, by the CPU time that it takes.
---@param subject function
---@return integer calls
---@return integer iterations
local function calibrate(subject)
  subject()
  local calls = 1
  while true do
    local wall, started = os.time(), os.clock()
    for _ = 1, calls do
      subject()
    end
    local seconds = os.clock() - started
    -- A function that sleeps takes no CPU time, and must not be called a million times.
    if seconds >= ITERATION_SECONDS or os.time() > wall + 1 then
      local iterations = math.floor(TOTAL_SECONDS / math.max(seconds, ITERATION_SECONDS))
      return calls, math.max(FEWEST_ITERATIONS, math.min(iterations, MOST_ITERATIONS))
    end
    calls = calls * 2
  end
end

---@param options table
---@param subject gcm.Subject
---@return gcm.Repetition
local function repetition_of(options, subject)
  local repetition = { warmup = 3, iterations = 10, ops = 1, calls = 1 }
  if options.calls == "auto" and type(subject) == "function" then
    repetition.calls, repetition.iterations = calibrate(subject)
  elseif options.calls == "auto" then
    repetition.iterations = FEWEST_ITERATIONS
  elseif options.calls and type(subject) ~= "function" then
    error("gcm.measure: a command runs once in an iteration, so leave `calls` out", 0)
  end
  for name, smallest in pairs(SMALLEST) do
    if options[name] and not (name == "calls" and options.calls == "auto") then
      repetition[name] = math.tointeger(options[name])
      if not repetition[name] or repetition[name] < smallest then
        error(("gcm.measure: `%s` must be a whole number from %d up"):format(name, smallest), 0)
      end
    end
  end
  return repetition
end

---@param options table
---@return table
local function settings_of(options)
  local settings = { by = "iteration" }
  for name, value in pairs(options) do
    if not SMALLEST[name] and name ~= "metrics" then
      settings[name] = value
    end
  end
  return settings
end

---@param engine gcm.Engine
---@param subject gcm.Subject
---@param times integer
---@param repetition gcm.Repetition
local function run(engine, subject, times, repetition)
  if type(subject) == "function" then
    return check(engine:measure(subject, times, repetition.ops * repetition.calls, repetition.calls))
  end
  for _ = 1, times do
    check(engine:count(subject, repetition.ops))
  end
end

---The Thue-Morse sequence has no period, so nothing that recurs, such as a collection or a timer's
---tick, falls on the same side each time.
---@param round integer
---@return integer 0 or 1
local function thue_morse(round)
  local parity = 0
  while round > 0 do
    parity = parity ~ (round & 1)
    round = round >> 1
  end
  return parity
end

---@param engines gcm.Engine[]
---@param subjects gcm.Subject[] one or two
---@param times integer
---@param repetition gcm.Repetition
local function run_all(engines, subjects, times, repetition)
  if #subjects == 1 then
    return run(engines[1], subjects[1], times, repetition)
  end
  for round = 0, times - 1 do
    local first = 1 + thue_morse(round)
    for _, side in ipairs { first, 3 - first } do
      run(engines[side], subjects[side], 1, repetition)
    end
  end
end

---It raises errors.
---@param new_engine fun(metrics: table, options: table): gcm.Engine
---@param subjects gcm.Subject[] one, or two that take turns
---@param options table
---@return gcm.HostResult[]
return function(new_engine, subjects, options)
  local kind = type(subjects[1])
  if kind ~= "function" and kind ~= "table" then
    error("gcm.measure takes a function, or a command as a list of words", 0)
  elseif #subjects > 1 and type(subjects[2]) ~= kind then
    error("gcm.measure_in_turns takes two functions or two commands", 0)
  end
  local repetition = repetition_of(options, subjects[1])
  local own = kind == "function" and { name = "lua", source = LUA_METRIC } or "memory"
  local metrics = { "duration", "counters", own, table.unpack(options.metrics or {}) }
  local engines, results = {}, {}
  for side in ipairs(subjects) do
    engines[side] = new_engine(metrics, settings_of(options))
  end
  -- Garbage from before must not bring a collection on. This comes before the warm-up because a
  -- collection also shrinks the stack, which the first call then has to grow again.
  collectgarbage()
  if repetition.warmup > 0 then
    run_all(engines, subjects, repetition.warmup, repetition)
    for _, engine in ipairs(engines) do
      check(engine:finish())
    end
  end
  run_all(engines, subjects, repetition.iterations, repetition)
  for side, engine in ipairs(engines) do
    results[side] = Result.of(engine)
  end
  return results
end
