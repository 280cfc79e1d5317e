-- The counters that have a name on every machine. The numbers are those of <linux/perf_event.h>.
local tables = require "gcm.util.tables"

---@class gcm.CatalogueEntry
---@field name string perf's name for it
---@field aliases string[]
---@field kind "hardware"|"cache"|"software"|"accounting"|"specific"|"tracepoint"
---@field type? integer
---@field config? integer
---@field unit "count"|"ns"
---@field better "lower"|"higher"
---@field period integer the default sampling interval
---@field minimum_period integer below it, taking samples would be most of what is sampled
---@field in_kernel? boolean happens only in the kernel, so counting user mode alone would give 0
---@field unless_intel? string the counter that it stands for on other CPUs
---@field usage? string[] the fields of getrusage that add up to the same thing

local catalogue = {}

catalogue.TYPE = { hardware = 0, software = 1, tracepoint = 2, cache = 3, raw = 4 }

local FREQUENT = { period = 1000003, minimum_period = 10007 }
local OCCASIONAL = { period = 10007, minimum_period = 101 }
local RARE = { period = 1, minimum_period = 1 }
local FAULT = { period = 101, minimum_period = 1 }
local CLOCK = { period = 1000000, minimum_period = 10000, unit = "ns" }

---@type gcm.CatalogueEntry[]
catalogue.entries = {}
---@type table<string, gcm.CatalogueEntry>
local by_name = {}

---@param kind string
---@param names string the name, then its aliases
---@param config integer?
---@param rate table
---@param entry? table
---@return gcm.CatalogueEntry
local function new_entry(kind, names, config, rate, entry)
  entry = entry or {}
  entry.kind, entry.type, entry.config = kind, catalogue.TYPE[kind], config
  entry.period, entry.minimum_period, entry.unit = rate.period, rate.minimum_period, rate.unit or "count"
  entry.better = "lower"
  entry.aliases = {}
  for name in names:gmatch("%S+") do
    table.insert(entry.aliases, name)
  end
  entry.name = table.remove(entry.aliases, 1)
  return entry
end

local function define(...)
  local entry = new_entry(...)
  table.insert(catalogue.entries, entry)
  by_name[entry.name:lower()] = entry
  for _, alias in ipairs(entry.aliases) do
    by_name[alias:lower()] = entry
  end
end

-- The capitalised aliases, each followed by its short form, are BenchmarkDotNet's.
define("hardware", "cycles cpu-cycles TotalCycles UnhaltedCoreCycles unCoreCycles", 0, FREQUENT)
define("hardware", "instructions InstructionRetired retired TotalIssues issues", 1, FREQUENT)
define("hardware", "cache-references", 2, OCCASIONAL)
define("hardware", "cache-misses CacheMisses miss", 3, OCCASIONAL)
-- Those two count the last level only on Intel: on ARM they count the first, and on AMD the second.
define("hardware", "LlcReference llcRef", 2, OCCASIONAL, { unless_intel = "LLC-loads" })
define("hardware", "LlcMisses llcMiss", 3, OCCASIONAL, { unless_intel = "LLC-load-misses" })
define(
  "hardware",
  "branches branch-instructions BranchInstructions branch BranchInstructionRetired branchInst",
  4,
  FREQUENT
)
define(
  "hardware",
  "branch-misses BranchMispredictions mispred BranchMispredictsRetired branchMisp",
  5,
  OCCASIONAL
)
define("hardware", "bus-cycles", 6, FREQUENT)
define("hardware", "stalled-cycles-frontend idle-cycles-frontend", 7, FREQUENT)
define("hardware", "stalled-cycles-backend idle-cycles-backend", 8, FREQUENT)
define("hardware", "ref-cycles UnhaltedReferenceCycles unRefCycles", 9, FREQUENT)

define("software", "cpu-clock Timer", 0, CLOCK)
define("software", "task-clock", 1, CLOCK)
define("software", "page-faults faults", 2, FAULT, { usage = { "minor_faults", "major_faults" } })
define("software", "context-switches cs", 3, RARE, { usage = { "switches" }, in_kernel = true })
define("software", "cpu-migrations migrations", 4, RARE, { in_kernel = true })
define("software", "minor-faults", 5, FAULT, { usage = { "minor_faults" } })
define("software", "major-faults", 6, RARE, { usage = { "major_faults" } })
define("software", "alignment-faults", 7, RARE)
define("software", "emulation-faults", 8, RARE)
define("software", "cgroup-switches", 11, RARE, { in_kernel = true })

define("accounting", "cpu_time", nil, CLOCK, { usage = { "cpu_time" } })
define("accounting", "user_time", nil, CLOCK, { usage = { "user_time" } })
define("accounting", "system_time", nil, CLOCK, { usage = { "system_time" } })

local OPERATIONS = { { "load", "loads" }, { "store", "stores" }, { "prefetch", "prefetches" } }
local CACHES = {
  { "L1-dcache", "load store prefetch" },
  { "L1-icache", "load prefetch" },
  { "LLC", "load store prefetch" },
  { "dTLB", "load store prefetch" },
  { "iTLB", "load" },
  { "branch", "load" },
  { "node", "load store prefetch" },
}
for cache_number, cache in ipairs(CACHES) do
  for operation_number, operation in ipairs(OPERATIONS) do
    if cache[2]:find(operation[1]) then
      local config = (cache_number - 1) | (operation_number - 1) << 8
      local shared = cache[1] == "LLC" or cache[1] == "node"
      define("cache", cache[1] .. "-" .. operation[2], config, shared and OCCASIONAL or FREQUENT)
      define("cache", cache[1] .. "-" .. operation[1] .. "-misses", config | 1 << 16, OCCASIONAL)
    end
  end
end

---Finds a name or an alias, whatever its case.
---@param name string
---@return gcm.CatalogueEntry?
function catalogue.find(name)
  return by_name[name:lower()]
end

---What is assumed of a counter that only a CPU or a kernel knows.
---@param name string
---@param kind "specific"|"tracepoint"
---@return gcm.CatalogueEntry
function catalogue.assume(name, kind)
  local is_tracepoint = kind == "tracepoint"
  local entry =
    new_entry(kind, name, nil, is_tracepoint and RARE or { period = 100003, minimum_period = 101 })
  entry.in_kernel = is_tracepoint and not name:find("^syscalls:")
  if name:lower():find("%f[%a]hits?%f[%A]") then
    entry.better = "higher"
  end
  return entry
end

---Every name and alias.
---@return string[]
function catalogue.names()
  local names = {}
  for _, entry in ipairs(catalogue.entries) do
    table.insert(names, entry.name)
    tables.append(names, entry.aliases)
  end
  return names
end

return catalogue
