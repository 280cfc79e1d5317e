-- What is asked of .NET's EventPipe.
local RUNTIME = "Microsoft-Windows-DotNETRuntime"
local MARKERS = { "BenchmarkDotNet.EngineEventSource", "Microsoft-Xunit-Benchmark" } -- of iterations
local GC_KEYWORD, CONTENTION_KEYWORD, ALL_KEYWORDS = 0x1, 0x4000, -1
-- What can be asked of the runtime without making it do more work: loader, JIT, contention,
-- exceptions and threading.
local COMMON_KEYWORDS = 0x1c019
local INFORMATIONAL, VERBOSE = 4, 5

---@param wants gcm.Wants
---@return {name: string, keywords: integer, level: integer}[]
return function(wants)
  local keywords = GC_KEYWORD | (wants.locks and CONTENTION_KEYWORD or 0)
  local level = wants.allocations and VERBOSE or INFORMATIONAL
  local list = { { name = RUNTIME, keywords = keywords, level = level } }
  for _, name in ipairs({ MARKERS[1], MARKERS[2], table.unpack(wants.providers) }) do
    if name == RUNTIME then
      list[1].keywords = COMMON_KEYWORDS
    else
      table.insert(list, { name = name, keywords = ALL_KEYWORDS, level = VERBOSE })
    end
  end
  return list
end
