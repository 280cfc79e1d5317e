-- A comparison as people read it, safe for a terminal.
local display = require "gcm.result.display"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local words = {}

words.HEADINGS = { "", "base", "interval", "new", "interval", "change", "p", "" }

local LISTED = 3

---@param spread? gcm.Spread
---@param unit string
---@return string median
---@return string interval
local function spread_cells(spread, unit)
  if not spread then
    return "-", ""
  end
  local low, high = display.cell(spread.low, unit), display.cell(spread.high, unit)
  return display.cell(spread.mean or spread.median, unit), low ~= high and low .. " – " .. high or ""
end

---A cell for each of HEADINGS.
---@param change gcm.Change
---@return string[]
function words.cells(change)
  local base, base_interval = spread_cells(change.base, change.unit)
  local new, new_interval = spread_cells(change.new, change.unit)
  local name = (change.group and text.printable(change.group) .. " " or "") .. display.name(change.name)
  local share, p = "", ""
  if change.new then
    share = change.change and ("%+.1f %%"):format(change.change * 100) or "from 0"
  end
  if change.p then
    p = change.p < 0.001 and "<0.001" or ("%.3f"):format(change.p)
  elseif change.new and change.verdict ~= "context" then
    p = "exact"
  end
  return { name, base, base_interval, new, new_interval, share, p, change.reason or change.verdict }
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
---@param verdict string
---@return gcm.Change[] changes the largest first
local function with_verdict(comparison, verdict)
  local changes = tables.filter(comparison.changes, function(change)
    return change.verdict == verdict
  end)
  table.sort(changes, function(a, b)
    local first, second = math.abs(a.change or math.huge), math.abs(b.change or math.huge)
    return first > second or first == second and a.name < b.name
  end)
  return changes
end

---@param changes gcm.Change[]
---@return string
local function listed(changes)
  local phrases = {}
  for index = 1, math.min(#changes, LISTED) do
    local cells = words.cells(changes[index])
    phrases[index] = ("%s from %s to %s"):format(cells[1], cells[2], cells[4])
  end
  if #changes > LISTED then
    table.insert(phrases, ("and %d more"):format(#changes - LISTED))
  end
  return table.concat(phrases, ", ")
end

---What speaks against an improvement without being a regression.
---@param comparison gcm.Comparison
---@return string[] phrases
local function doubts(comparison)
  local phrases = {}
  local last_highest -- Several values often share their highest sample.
  for _, change in ipairs(comparison.changes) do
    local base, new, name = change.base, change.new, words.cells(change)[1]
    local has_doubled = change.better == "lower" and (change.change or 1) >= 1
    if not new then
      table.insert(phrases, name .. " is not known afterwards")
    elseif change.verdict == "same" and has_doubled and change.reason ~= "too small to matter" then
      table.insert(phrases, listed { change } .. " may be worse")
    elseif base.highest and new.highest and new.highest ~= last_highest then
      -- A much longer trace has a higher maximum by chance alone.
      if new.highest >= 1.5 * base.highest and new.n <= 2 * base.n then
        local from, to = display.cell(base.highest, change.unit), display.cell(new.highest, change.unit)
        table.insert(phrases, ("the highest %s of all rose from %s to %s"):format(name, from, to))
        last_highest = new.highest
      end
    end
  end
  return phrases
end

---@param comparison gcm.Comparison
---@return string
local function outcome(comparison)
  local better, worse = with_verdict(comparison, "better"), with_verdict(comparison, "worse")
  if better[1] and worse[1] then
    return ("The change is a trade-off. Better: %s. Worse: %s."):format(listed(better), listed(worse))
  elseif worse[1] then
    return ("The change made it worse: %s."):format(listed(worse))
  elseif not better[1] then
    return "No difference could be shown."
  end
  local against = doubts(comparison)
  local but = against[1] and (" But %s."):format(table.concat(against, "; ")) or ""
  local problems = comparison.problems or { gone = {}, new = {} }
  local is_complete = not with_verdict(comparison, "missing")[1]
  if problems.new[1] or against[1] and not (problems.gone[1] and is_complete) then
    return ("The change may be a trade-off. Better: %s.%s"):format(listed(better), but)
  end
  return ("The change helped: %s.%s"):format(listed(better), but)
end

---What else differs between two traces, and bears on the verdict.
---@param comparison gcm.Comparison
---@return string[] sentences
local function remarks(comparison)
  local sentences, problems = {}, comparison.problems
  if problems and problems.new[1] then
    table.insert(sentences, ("New problems: %s."):format(text.printable(table.concat(problems.new, ", "))))
  end
  if problems and problems.gone[1] then
    table.insert(
      sentences,
      ("No longer found: %s."):format(text.printable(table.concat(problems.gone, ", ")))
    )
  end
  local differing = tables.filter(with_verdict(comparison, "context"), function(change)
    return change.new and math.abs(change.change or 1) > 0.1
  end)
  if differing[1] then
    table.insert(sentences, ("The work or the memory differs too: %s."):format(listed(differing)))
  end
  return sentences
end

---Some whole sentences: whether anything got worse, and whether the change helped.
---@param comparison gcm.Comparison
---@return string
function words.conclusion(comparison)
  local open = #with_verdict(comparison, "untested") + #with_verdict(comparison, "missing")
  local sentences = { "Nothing could be tested." }
  if open < #comparison.changes - #with_verdict(comparison, "context") then
    local found = comparison.regressions > 0 and text.counted(comparison.regressions, "regression")
      or "No regression"
    local gaps = open > 0 and ("; %s could not be tested"):format(text.counted(open, "value")) or ""
    sentences =
      { ("%s beyond %g %%%s."):format(found, comparison.threshold * 100, gaps), outcome(comparison) }
  end
  return table.concat(tables.append(sentences, remarks(comparison)), " ")
end

return words
