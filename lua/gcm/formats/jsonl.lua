-- JSON lines: one per scope with a key per value, or with --table one per row. Each key keeps one type,
-- so that a database reads whole numbers as 64-bit integers.
local display = require "gcm.result.display"
local json = require "gcm.json"

---@param result gcm.Result
---@param scope gcm.ScopeResult
---@return table
local function line_for(result, scope)
  local line = { ["scope.total"] = scope == result.results[1], ["scope.started"] = result.started }
  for key, value in pairs(scope.scope) do
    line["scope." .. key] = value
  end
  return line
end

---@param result gcm.Result
---@param write fun(text: string)
---@param declaration gcm.Declaration
local function write_rows(result, write, declaration)
  local ranks = {}
  for i, column in ipairs(declaration.columns) do
    ranks[column.name] = i
  end
  for _, scope in ipairs(result.results) do
    for _, row in ipairs(scope.tables[declaration.name] or {}) do
      local line = line_for(result, scope)
      for name, value in pairs(row) do
        line[name] = value
      end
      write(json.encode(line, ranks) .. "\n")
    end
  end
end

---@type gcm.Writer
return function(result, write, options)
  if options.table then
    local declaration, why = display.table_named(result, options.table)
    return why or write_rows(result, write, declaration --[[@as gcm.Declaration]])
  end
  local order = display.value_order(result)
  local ranks = { ["scope.missing"] = #order + 1 }
  for i, name in ipairs(order) do
    ranks[name] = i
  end
  for _, scope in ipairs(result.results) do
    local line = line_for(result, scope)
    line["scope.wall"], line["scope.missing"] = scope.wall, next(scope.missing) and scope.missing
    for name, entry in pairs(scope.values) do
      line[name] = entry.value or json.null
    end
    write(json.encode(line, ranks) .. "\n")
  end
end
