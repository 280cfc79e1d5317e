-- Parts of a result as people read them, safe for a terminal.
local clock = require "gcm.util.clock"
local names = require "gcm.result.names"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"

local display = {}

---@param value any
---@param unit? string
---@return string
function display.cell(value, unit)
  if (unit == "ns" or unit == "count") and type(value) == "number" then
    return units.format(value, unit) -- These are the most common, and hold no text from outside.
  elseif type(value) ~= "table" then
    return text.printable(units.format(value, unit))
  end
  local parts = {}
  if #value > 0 then
    for i, item in ipairs(value) do
      parts[i] = display.cell(item)
    end
    return table.concat(parts, " < ")
  end
  for i, key in ipairs(tables.sorted_keys(value)) do
    parts[i] = display.cell(key) .. "=" .. display.cell(value[key])
  end
  return table.concat(parts, " ")
end

---The same, with a time as the time of day where the result knows it.
---@param result? gcm.Result
---@param value any
---@param unit? string
---@return string
function display.cell_in(result, value, unit)
  if result and unit == "time" and type(value) == "number" then
    return clock.moment(value, result.started, result.results[1].wall)
  end
  return display.cell(value, unit)
end

---`x.per_op` is headed x/op.
---@param name string
---@return string
function display.name(name)
  return (text.printable(name):gsub("%.per_op$", "/op"))
end

---How many rows a table has, with those that were not kept because no output needs them.
---@param scope gcm.ScopeResult
---@param name string
---@return integer
function display.row_count(scope, name)
  return #scope.tables[name] + (scope.omitted and scope.omitted[name] or 0)
end

---The declared columns, after `input` where the rows come from several runs.
---@param declaration gcm.Declaration
---@param rows table[]
---@return gcm.Column[]
function display.columns(declaration, rows)
  local columns = declaration.columns or {}
  for _, column in ipairs(columns) do
    if column.name == "input" then
      return columns
    end
  end
  return rows[1] and rows[1].input and { { name = "input" }, table.unpack(columns) } or columns
end

---@param row table
---@param declaration gcm.Declaration
---@param result gcm.Result
---@return string
function display.row(row, declaration, result)
  local parts = {}
  for _, column in ipairs(display.columns(declaration, { row })) do
    local value = row[column.name]
    if value ~= nil and type(value) ~= "table" then
      table.insert(parts, text.printable(column.name) .. " " .. display.cell_in(result, value, column.unit))
    end
  end
  return table.concat(parts, ", ")
end

---@param scope gcm.ScopeName
---@param result? gcm.Result with it, a window is named by its time of day
---@return string
function display.scope(scope, result)
  local parts = { scope.input }
  if scope.iteration then
    table.insert(parts, ("%s #%s"):format(scope.iteration, scope.index))
  elseif scope.start then
    table.insert(parts, display.cell_in(result, scope.start, "time"))
  end
  if scope.pid then
    table.insert(parts, scope.comm and ("%s (%d)"):format(scope.comm, scope.pid) or "pid " .. scope.pid)
  end
  if scope.warmup then
    table.insert(parts, "(warm-up)")
  end
  return parts[1] and text.printable(table.concat(parts, " ")) or "total"
end

---The names of all values, in reading order.
---@param result gcm.Result
---@param metric? string only this one's
---@return string[]
function display.value_order(result, metric)
  local order = {}
  for _, declaration in ipairs(result.instruments) do
    if not metric or declaration.metric == metric then
      tables.append(order, names.values(declaration))
    end
  end
  return order
end

---@param result gcm.Result
---@return string
function display.value_names(result)
  return text.printable(table.concat(display.value_order(result), ", "))
end

---The table that --table names; without a name, the first.
---@param result gcm.Result
---@param name? string
---@return gcm.Declaration?
---@return string? why not
function display.table_named(result, name)
  local known = {}
  for _, declaration in ipairs(result.instruments) do
    if declaration.columns and declaration.name == (name or declaration.name) then
      return declaration
    end
    if declaration.columns then
      table.insert(known, declaration.name)
    end
  end
  return nil, ("there is no table `%s`; there are: %s"):format(name, table.concat(known, ", "))
end

return display
