-- Go's benchmark text, which benchstat reads: a line per iteration or run.
local display = require "gcm.result.display"
local json = require "gcm.json"
local summary = require "gcm.result.summary"
local tables = require "gcm.util.tables"

local UNIT_WORDS = { ns = "-ns", time = "-ns", bytes = "-B", count = "", ratio = "" }

---@param raw string
---@return string
local function one_word(raw)
  return (raw:gsub("[^!-~]", "_"))
end

---benchstat scales a unit in which it finds ns or B.
---@param name string
---@param unit string
---@return string
local function unit_of(name, unit)
  local amount, per = unit:match("^([^/]*)(.*)$")
  local stem, per_op = name:gsub("%.per_op$", "")
  return name == "duration.per_op" and "ns/op"
    or one_word(stem) .. (UNIT_WORDS[amount] or "") .. per .. ("/op"):rep(per_op)
end

---@type gcm.Writer
return function(result, write)
  local samples, order, lines, better = summary.samples(result.results), display.value_order(result), {}, {}
  for _, sample in ipairs(samples[1] and samples or { result.results[1] }) do
    local name = one_word(sample.scope.iteration or "Trace"):gsub("^%l", string.upper)
    local fields = { "Benchmark" .. name, ("%d"):format(math.tointeger(sample.scope.ops) or 1) }
    for _, value in ipairs(order) do
      local entry = sample.values[value]
      if entry and entry.value then
        local unit = unit_of(value, entry.unit)
        better[unit], fields[#fields + 1] = entry.better, json.encode(entry.value) .. " " .. unit
      end
    end
    if fields[3] then
      table.insert(lines, table.concat(fields, "\t") .. "\n")
    end
  end
  for _, unit in ipairs(tables.sorted_keys(better)) do
    write(("Unit %s better=%s\n"):format(unit, better[unit]))
  end
  write(table.concat(lines))
end
