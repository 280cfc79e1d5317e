-- The names and columns that an instrument yields.
local tables = require "gcm.util.tables"

local names = {}

names.PERCENTILES = { p50 = 500, p90 = 900, p99 = 990, p999 = 999 }
names.STATISTICS = { "count", "total", "mean", "min", "p50", "p90", "p99", "p999", "max" }

---Returns the instrument's own name, then those of a histogram's statistics.
---@param declaration gcm.Declaration
---@return string[]
function names.of(declaration)
  local list = { declaration.name }
  if declaration.kind == "histogram" then
    for i, statistic in ipairs(names.STATISTICS) do
      list[i + 1] = declaration.name .. "." .. statistic
    end
  end
  return list
end

---The names of its values, in reading order; `.per_op` exists only where there are operations.
---@param declaration gcm.Declaration
---@return string[]
function names.values(declaration)
  if declaration.kind == "table" or declaration.kind == "stacks" then
    return {}
  elseif declaration.kind == "histogram" then
    return { table.unpack(names.of(declaration), 2) }
  end
  return { declaration.name, declaration.kind == "sum" and declaration.name .. ".per_op" or nil }
end

---A value per operation is missing along with its sum.
---@param scope gcm.ScopeResult
---@param name string?
---@return string?
function names.why_missing(scope, name)
  return scope.missing[name] or scope.missing[(name or ""):match("^(.+)%.per_op$")]
end

---The columns of the table that a keyed instrument yields.
---@param declaration gcm.Declaration
---@return gcm.Column[]?
function names.columns(declaration)
  local unit = declaration.unit
  if declaration.kind == "stacks" then
    return { { name = "value", unit = unit }, { name = "count", unit = "count" }, { name = "frames" } }
  elseif not declaration.by then
    return nil
  end
  local columns = tables.append({}, declaration.by)
  for _, name in ipairs(declaration.kind == "histogram" and names.STATISTICS or { "value", "count" }) do
    table.insert(columns, { name = name, unit = name == "count" and "count" or unit })
  end
  return columns
end

---An instrument is in the result unless it is hidden and no ratio reads any of its values.
---@param declaration gcm.Declaration
---@param declarations gcm.Declaration[]
---@return boolean
function names.is_in_result(declaration, declarations)
  if not declaration.hidden then
    return true
  end
  for _, ratio in ipairs(declarations) do
    for _, operand in ipairs({ ratio.numerator, ratio.denominator }) do
      if operand:sub(1, #declaration.name) == declaration.name then
        return true
      end
    end
  end
  return false
end

return names
