-- CSV (RFC 4180): a line per scope and value, or with --table the rows of one table.
local display = require "gcm.result.display"
local json = require "gcm.json"
local text = require "gcm.util.text"

local SCOPE_KEYS = { "input", "pid", "comm", "start", "duration", "iteration", "index", "ops", "warmup" }

---@param value any
---@return string
local function field(value)
  if type(value) ~= "string" then
    local encoded = value == nil and "" or json.encode(value)
    return type(value) == "table" and field(encoded) or encoded
  end
  -- A spreadsheet would run a text that starts like a formula.
  local safe = text.printable(value):gsub("^%s*[=+%-@]", "'%0")
  return safe:find('[",;]') and '"' .. safe:gsub('"', '""') .. '"' or safe
end

---@param result gcm.Result
---@return string[]
local function scope_keys_in_use(result)
  local keys = {}
  for _, key in ipairs(SCOPE_KEYS) do
    for _, scope in ipairs(result.results) do
      if scope.scope[key] ~= nil then
        table.insert(keys, key)
        break
      end
    end
  end
  return keys
end

---@param write fun(text: string)
---@param keys string[]
---@param prefix string for the headings of the scope's keys
---@param headings string[]
---@return fun(scope: gcm.ScopeName, values: any[]) write_line
local function start(write, keys, prefix, headings)
  local cells = {}
  for i = 1, #keys + #headings do
    cells[i] = field(keys[i] and prefix .. keys[i] or headings[i - #keys])
  end
  write(table.concat(cells, ",") .. "\r\n")
  return function(scope, values)
    for i, key in ipairs(keys) do
      cells[i] = field(scope[key])
    end
    for i = 1, #headings do
      cells[#keys + i] = field(values[i])
    end
    write(table.concat(cells, ",") .. "\r\n")
  end
end

---@param result gcm.Result
---@param write fun(text: string)
---@param declaration gcm.Declaration
local function write_table(result, write, declaration)
  local headings, values = {}, {}
  for i, column in ipairs(display.columns(declaration, result.results[1].tables[declaration.name] or {})) do
    headings[i] = column.name
  end
  local write_line = start(write, scope_keys_in_use(result), "scope.", headings)
  for _, scope in ipairs(result.results) do
    for _, row in ipairs(scope.tables[declaration.name] or {}) do
      for i, name in ipairs(headings) do
        values[i] = row[name]
      end
      write_line(scope.scope, values)
    end
  end
end

---@type gcm.Writer
return function(result, write, options)
  local order, declaration, why = display.value_order(result), display.table_named(result, options.table)
  if declaration and (options.table or not order[1]) then
    return write_table(result, write, declaration)
  elseif options.table then
    return why
  end
  local write_line = start(write, scope_keys_in_use(result), "", { "name", "value", "unit", "missing" })
  for _, scope in ipairs(result.results) do
    for _, name in ipairs(order) do
      local entry = scope.values[name]
      if entry or scope.missing[name] then
        write_line(scope.scope, { name, entry and entry.value, entry and entry.unit, scope.missing[name] })
      end
    end
  end
end
