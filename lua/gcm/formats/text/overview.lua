-- The figures of all metrics on one screen: a line for each histogram, and the other values run on.
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local text = require "gcm.util.text"

local STATISTICS = { "count", "total", "p50", "p99", "max" }

---@param page gcm.Page
---@param result gcm.Result
local function write_histograms(page, result)
  local values = result.results[1].values
  local columns, rows = { { left = true } }, {}
  local is_shown = {}
  for _, statistic in ipairs(STATISTICS) do
    table.insert(columns, { heading = statistic })
  end
  for _, declaration in ipairs(result.instruments) do
    local count = declaration.kind == "histogram" and values[declaration.name .. ".count"]
    if count and count.value ~= 0 then
      local row = { display.name(declaration.name) }
      for _, statistic in ipairs(STATISTICS) do
        local entry = values[declaration.name .. "." .. statistic] or {}
        local is_meaningless = statistic == "total" and declaration.unit ~= "ns"
        table.insert(row, is_meaningless and "" or display.cell(entry.value, entry.unit))
      end
      -- Under a simple collector, several histograms are one and the same.
      local figures = table.concat(row, " ", 2)
      if not is_shown[figures] then
        is_shown[figures] = true
        table.insert(rows, row)
      end
    end
  end
  if rows[1] then
    page:line()
    page:grid(columns, rows, "  ")
  end
end

---@param result gcm.Result
---@param metric string
---@return string[] items each a name and its value
local function plain_values(result, metric)
  local items = {}
  for _, declaration in ipairs(result.instruments) do
    if declaration.metric == metric and declaration.kind ~= "histogram" then
      for _, name in ipairs(names.values(declaration)) do
        local entry = result.results[1].values[name]
        if entry and entry.value then
          table.insert(items, display.name(name) .. " " .. display.cell_in(result, entry.value, entry.unit))
        end
      end
    end
  end
  return items
end

---@param page gcm.Page
---@param result gcm.Result
return function(page, result)
  write_histograms(page, result)
  page:line()
  for _, metric in ipairs(result.metrics) do
    page:fill(plain_values(result, metric.name), "   ", "  ")
  end
  page:line()
  local metrics = {}
  for index, metric in ipairs(result.metrics) do
    metrics[index] = text.printable(metric.name)
  end
  local more = "--full shows every table, and why a value is missing. `gcm run METRIC` shows one of: %s."
  page:paragraph(more:format(table.concat(metrics, ", ")), "", "faint")
end
