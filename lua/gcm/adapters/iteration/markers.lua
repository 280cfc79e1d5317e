-- Subscribes to the events that mark iterations, by convention or as the user names them.
local marks = require "gcm.adapters.iteration.marks"
local text = require "gcm.adapters.iteration.text"

local BENCHMARK_DOTNET = "BenchmarkDotNet.EngineEventSource/"
local XUNIT_START = "Microsoft-Xunit-Benchmark/BenchmarkIteration/Start"

---A user need not spell out a .NET provider or a tracepoint's system, and may write a .NET event
---as its method is named: "RequestStart" for "Request/Start".
---@param name string
---@return string[] patterns
local function spellings(name)
  if name:find("[*?]") then
    return { name }
  end
  local patterns = { name, "*/" .. name, "*:" .. name }
  local stem, edge = name:match("^(.*[^/])(St[ao][rp]t?)$")
  if stem then
    table.insert(patterns, stem .. "/" .. edge)
    table.insert(patterns, "*/" .. stem .. "/" .. edge)
  end
  return patterns
end

---@param a gcm.Adapter
---@param patterns string[]
---@param handler fun(e: gcm.Event)
local function on_each(a, patterns, handler)
  for _, pattern in ipairs(patterns) do
    a:on(pattern, handler)
  end
end

---Overhead, jitting and pilot runs are BenchmarkDotNet measuring itself, and are not iterations.
---@param a gcm.Adapter
---@param marker gcm.IterationMarker
local function follow_benchmark_dotnet(a, marker)
  local benchmarks = {}
  a:on(BENCHMARK_DOTNET .. "Benchmark/Start", function(e)
    benchmarks[e.pid or 0] = marks.describe(e).name
  end)
  for stage, warmup in pairs({ WorkloadWarmup = true, WorkloadActual = false }) do
    a:on(BENCHMARK_DOTNET .. stage .. "/Start", function(e)
      local facts = marks.describe(e)
      facts.name, facts.warmup = benchmarks[e.pid or 0], warmup
      marker:start(e, stage, facts)
    end)
    a:on(BENCHMARK_DOTNET .. stage .. "/Stop", function(e)
      marker:stop(e, stage, {})
    end)
  end
end

---@param a gcm.Adapter
---@param marker gcm.IterationMarker
local function follow_conventions(a, marker)
  ---@param e gcm.Event
  ---@return string
  local function family(e)
    return (e.event:gsub("[Ss]t%l+$", ""))
  end
  on_each(a, { "*IterationStart", "*Iteration?Start", "*iteration?start" }, function(e)
    local facts = marks.describe(e)
    if e.event == XUNIT_START then
      facts.warmup = facts.index == 0
    end
    marker:start(e, family(e), facts)
  end)
  on_each(a, { "*IterationStop", "*Iteration?Stop", "*iteration?stop" }, function(e)
    marker:stop(e, family(e), marks.describe(e))
  end)
  a:on("*Iteration", function(e)
    marker:whole(e, marks.describe(e))
  end)
  follow_benchmark_dotnet(a, marker)
  text.follow_convention(a, marker)
end

---@param a gcm.Adapter
---@param marker gcm.IterationMarker
---@param first string
---@param second string?
local function follow_named(a, marker, first, second)
  on_each(a, spellings(first), function(e)
    if second then
      marker:start(e, first, marks.describe(e))
    else
      marker:whole(e, marks.describe(e))
    end
  end)
  on_each(a, second and spellings(second) or {}, function(e)
    marker:stop(e, first, marks.describe(e))
  end)
  text.follow_named(a, marker, first, second)
end

---@param a gcm.Adapter
return function(a)
  local named = a:param("iteration", "", "the event that marks an iteration, or two: START,STOP")
  local first, second = named:match("^%s*([^,]-)%s*,%s*([^,]-)%s*$")
  if named:find(",") and (not first or first == "" or second == "") then
    error(("--iteration takes TYPE or START,STOP, not %q"):format(named), 0)
  end
  local marker = marks.new(a)
  if named == "" then
    follow_conventions(a, marker)
  elseif first == second then
    follow_named(a, marker, first or named)
  else
    follow_named(a, marker, first, second)
  end
  a:flush(function()
    marker:finish(named)
  end)
end
