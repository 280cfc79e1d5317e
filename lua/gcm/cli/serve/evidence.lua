-- What a failed test is told beyond the value and the limit.
local Result = require "gcm.host.result"
local check = require "gcm.host.check"
local core = require "gcm.core"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"

local evidence = {}

local SHOWN_SITES = 5

---@param sites table<string, integer> bytes by the place in the source
---@return string
function evidence.of_allocation(sites)
  local places = tables.sorted_keys(sites)
  if not places[1] then
    return "\n  No sample of where they were allocated was taken; a longer test gets some."
  end
  table.sort(places, function(a, b)
    return sites[a] > sites[b] or (sites[a] == sites[b] and a < b)
  end)
  local lines = { "\n  allocated at (sampled):" }
  for i = 1, math.min(#places, SHOWN_SITES) do
    local bytes = units.format(sites[places[i]], "bytes")
    table.insert(lines, ("%10s  %s"):format(bytes, text.printable(places[i])))
  end
  return table.concat(lines, "\n    ")
end

---@param result gcm.Result
---@return string notes of the metrics, a line each
function evidence.of_notes(result)
  local lines = { "" }
  for _, note in ipairs(result.results[1].notes) do
    table.insert(lines, text.printable(note))
  end
  return table.concat(lines, "\n  ")
end

---`why` runs only here, so that a test which passes does not pay for it. It raises errors.
---@param pauses table[] the fields of each gc.pause
---@return string
function evidence.of_pauses(pauses)
  local engine <close> = core.new {}
  check(engine:load("why"))
  for _, pause in ipairs(pauses) do
    check(engine:push("gc.pause", pause))
  end
  return evidence.of_notes(Result.of(engine))
end

return evidence
