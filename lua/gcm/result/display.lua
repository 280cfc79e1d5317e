-- Parts of a result as people read them, safe for a terminal.
local names = require "gcm.result.names"
local text = require "gcm.text"
local units = require "gcm.units"

local display = {}

---@param value any
---@param unit? string
---@return string
function display.cell(value, unit)
  if type(value) ~= "table" then
    return text.printable(units.format(value, unit))
  end
  local parts = {}
  for i, key in ipairs(#value > 0 and value or text.sorted_keys(value)) do
    parts[i] = #value > 0 and display.cell(key) or display.cell(key) .. "=" .. display.cell(value[key])
  end
  return table.concat(parts, #value > 0 and " < " or " ")
end

---`x.per_op` is headed x/op.
---@param name string
---@return string
function display.name(name)
  return (text.printable(name):gsub("%.per_op$", "/op"))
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
---@return string
function display.row(row, declaration)
  local parts = {}
  for _, column in ipairs(display.columns(declaration, { row })) do
    local value = row[column.name]
    if value ~= nil and type(value) ~= "table" then
      table.insert(parts, ("%s %s"):format(text.printable(column.name), display.cell(value, column.unit)))
    end
  end
  return table.concat(parts, ", ")
end

---@param scope gcm.ScopeName
---@return string
function display.scope(scope)
  local parts = {}
  parts[#parts + 1] = scope.input
  parts[#parts + 1] = scope.iteration and ("%s #%s"):format(scope.iteration, scope.index)
  parts[#parts + 1] = not scope.iteration and scope.start and units.format(scope.start, "time") or nil
  parts[#parts + 1] = scope.pid
    and (scope.comm and ("%s (%d)"):format(scope.comm, scope.pid) or "pid " .. scope.pid)
  parts[#parts + 1] = scope.warmup and "(warm-up)" or nil
  return parts[1] and text.printable(table.concat(parts, " ")) or "total"
end

---The names of all values, in reading order.
---@param result gcm.Result
---@param metric? string only this one's
---@return string[]
function display.value_order(result, metric)
  local order = {}
  for _, declaration in ipairs(result.instruments) do
    local values = (not metric or declaration.metric == metric) and names.values(declaration) or {}
    table.move(values, 1, #values, #order + 1, order)
  end
  return order
end

---@param result gcm.Result
---@return string
function display.value_names(result)
  return text.printable(table.concat(display.value_order(result), ", "))
end

return display
