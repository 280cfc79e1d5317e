-- The custom JSON of github-action-benchmark. Its direction belongs to the file, so this has the
-- values of which less is better, or with `--better higher` the others.
local display = require "gcm.result.display"
local json = require "gcm.json"
local tables = require "gcm.util.tables"

---@param result gcm.Result
---@return table<string, gcm.Value> a value of each name, from any scope
local function kinds_of_value(result)
  local kinds = {}
  for i = #result.results, 1, -1 do
    for name, entry in pairs(result.results[i].values) do
      kinds[name] = entry
    end
  end
  return kinds
end

---@type gcm.Writer
return function(result, write, options)
  local kinds, lines = kinds_of_value(result), {}
  local groups = result.summaries or { [""] = result.summary }
  for _, group in ipairs(tables.sorted_keys(groups)) do
    for _, name in ipairs(display.value_order(result)) do
      local kind, spread = kinds[name], groups[group][name]
      local value = spread and spread.median or not next(result.summary) and kind and kind.value
      if value and kind.better == (options.better or "lower") then
        local point = { name = (group ~= "" and group .. "/" or "") .. name, unit = kind.unit, value = value }
        point.range = spread and ("%.6g .. %.6g"):format(spread.low, spread.high)
        point.extra = spread and ("median of %d"):format(spread.n)
        table.insert(lines, "\n  " .. json.encode(point, { name = -3, unit = -2, value = -1 }))
      end
    end
  end
  write("[" .. table.concat(lines, ",") .. "\n]\n")
end
