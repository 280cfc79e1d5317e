-- m:derived: a value that a function computes from other instruments. It is computed anew from what
-- they hold for each scope and for each total of runs, so it is never a sum of quotients.
local failure = require "gcm.script.failure"

---@class gcm.DerivedValue
---@field declaration gcm.Declaration
---@field metric gcm.MetricEvaluator
---@field compute fun(): number?, string?
local Derived = { PUBLIC = { "value" } }
Derived.__index = Derived

---@param declaration gcm.Declaration
---@param metric gcm.MetricEvaluator
---@param compute function
---@return gcm.DerivedValue
function Derived.new(declaration, metric, compute)
  return setmetatable({ declaration = declaration, metric = metric, compute = compute }, Derived)
end

---@return number?
function Derived:value()
  local cell = self.metric.evaluation:merged_data(self.declaration.name)
  failure.expect(cell, "a derived value can be read only by a later m:derived")
  return cell and cell[1] and cell[1].total
end

---@param totals gcm.Totals
---@param read string[] the instruments that the function read
---@return string? why they give no value
local function why_missing(totals, read)
  local first = totals.missing[read[1]] or {}
  for _, name in ipairs(read) do
    local gap = totals.missing[name] or {}
    if gap.runs and gap.runs >= totals.runs then
      return gap.why
    elseif gap.runs ~= first.runs or gap.wall ~= first.wall then
      return ("%s and %s were not measured in the same runs"):format(read[1], name)
    end
  end
  return nil
end

---@param totals gcm.Totals
---@param read string[]
---@return boolean
local function has_empty(totals, read)
  for _, name in ipairs(read) do
    if not (totals.data[name] or {})[1] then
      return true
    end
  end
  return false
end

---A function need not guard against instruments that are missing or empty: the value is then
---missing or null too.
---@param totals gcm.Totals
---@return number? value
---@return string? why it is missing
function Derived:evaluate(totals)
  local evaluation, read = self.metric.evaluation, {}
  evaluation.read_by_derived = read
  local done, value, why = failure.attempt(self.compute)
  evaluation.read_by_derived = nil
  local lacking = why_missing(totals, read)
  if lacking then
    return nil, lacking
  elseif
    not done
    and value.status == failure.USAGE
    and value.message:find("nil")
    and has_empty(totals, read)
  then
    return nil
  elseif not done then
    error(value)
  elseif value ~= nil and type(value) ~= "number" then
    failure.usage(
      "the function of m:derived(%q) returned a %s, not a number",
      self.declaration.name,
      type(value)
    )
  elseif value == nil then
    return nil, why and tostring(why)
  end
  return math.abs(value) < math.huge and value or nil
end

---Puts the value, or why it is missing, into the totals.
---@param totals gcm.Totals
function Derived:update(totals)
  local name = self.declaration.name
  local value, why = self:evaluate(totals)
  totals.data[name] = { value and { keys = {}, count = 1, total = value, min = value, max = value } }
  totals.missing[name] = why and { why = why, runs = totals.runs, wall = totals.wall, ops = totals.ops }
end

return Derived
