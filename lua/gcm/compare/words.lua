-- A comparison as people read it, safe for a terminal.
local display = require "gcm.result.display"
local text = require "gcm.util.text"

local words = {}

words.HEADINGS = { "", "base", "interval", "new", "interval", "change", "p", "" }

local VERDICTS = { worse = "worse", better = "better", same = "", untested = "untested", missing = "missing" }

---@param spread? gcm.Spread
---@param unit string
---@return string median
---@return string interval
local function spread_cells(spread, unit)
  local varies = spread and spread.low ~= spread.high
  return display.cell(spread and spread.median, unit),
    spread and varies and display.cell(spread.low, unit) .. " – " .. display.cell(spread.high, unit) or ""
end

---A cell for each of HEADINGS.
---@param change gcm.Change
---@return string[]
function words.cells(change)
  local base, base_interval = spread_cells(change.base, change.unit)
  local new, new_interval = spread_cells(change.new, change.unit)
  local name = (change.group and text.printable(change.group) .. " " or "") .. display.name(change.name)
  local share = change.change and ("%+.1f %%"):format(change.change * 100) or change.new and "from 0" or ""
  local p = change.p and (change.p < 0.001 and "<0.001" or ("%.3f"):format(change.p))
    or change.new and "exact"
    or ""
  return { name, base, base_interval, new, new_interval, share, p, VERDICTS[change.verdict] }
end

---@param change gcm.Change
---@return string
function words.sentence(change)
  local cells = words.cells(change)
  if not change.new then
    return cells[1] .. " is missing from the new result"
  end
  return ("%s went from %s to %s (%s, %s, n = %d and %d)"):format(
    cells[1],
    cells[2],
    cells[4],
    cells[6],
    change.p and "p " .. cells[7] or "exact",
    change.base.n,
    change.new.n
  )
end

---@param comparison gcm.Comparison
---@return string[] sentences
function words.regressions(comparison)
  local sentences = {}
  for _, change in ipairs(comparison.changes) do
    if change.verdict == "worse" then
      table.insert(sentences, "regression: " .. words.sentence(change))
    end
  end
  return sentences
end

---@param comparison gcm.Comparison
---@return string
function words.conclusion(comparison)
  local open = 0
  for _, change in ipairs(comparison.changes) do
    open = open + ((change.verdict == "untested" or change.verdict == "missing") and 1 or 0)
  end
  local found = comparison.regressions > 0 and text.counted(comparison.regressions, "regression")
    or "No regression"
  local limit = ("%s beyond %g %%"):format(found, comparison.threshold * 100)
  return open == #comparison.changes and "Nothing could be tested."
    or open > 0 and ("%s; %s could not be tested."):format(limit, text.counted(open, "value"))
    or limit .. "."
end

return words
