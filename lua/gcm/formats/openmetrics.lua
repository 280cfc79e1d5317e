-- The total as OpenMetrics that is also valid in Prometheus's older text format, which node_exporter
-- reads. The two name a counter's family differently, so sums end in _total and have no TYPE line.
local cells = require "gcm.result.cells"
local histogram = require "gcm.result.histogram"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"

local LABEL_SETS, LABEL_LENGTH = 20, 100
local INFINITIES = { [math.huge] = "+Inf", [-math.huge] = "-Inf" }
local BASE_UNITS = { ns = "seconds", time = "seconds", bytes = "bytes", ratio = "ratio" }
local RESERVED = { le = true, quantile = true }

---@class gcm.Exposition
---@field write fun(text: string)
---@field labels table<string, string>
---@field taken table<string, true>
local Exposition = {}
Exposition.__index = Exposition

---@param name string
---@return string
local function identifier(name)
  return (name:lower():gsub("[^a-z0-9]+", "_"):gsub("^_", ""):gsub("_$", ""))
end

---@param raw any
---@return string
local function escaped(raw)
  return (text.printable(tostring(raw)):gsub("\\", "\\\\"))
end

---@param value number
---@return string the shortest that reads back the same
local function number(value)
  if math.type(value) == "integer" then
    return tostring(value)
  elseif value ~= value or math.abs(value) == math.huge then
    return INFINITIES[value] or "NaN"
  end
  local short = ("%.15g"):format(value)
  return tonumber(short) == value and short or ("%.17g"):format(value)
end

---@param value number
---@param unit string
---@return number
local function in_base_unit(value, unit)
  local amount, per = unit:match("^([^/]*)/?(.*)$")
  value = BASE_UNITS[amount] == "seconds" and value / 1e9 or value
  return units.PER[per] and value / (units.PER[per] / 1e9) or value
end

---Starts a family.
---@param name string
---@param unit string
---@param type "gauge"|"histogram"|"summary"|"sum"
---@param help string
---@return string family
function Exposition:family(name, unit, type, help)
  local amount, per = unit:match("^([^/]*)(.*)$")
  local base = (BASE_UNITS[amount] and "_" .. BASE_UNITS[amount] or "") .. (per ~= "" and "_per_second" or "")
  local stem = ("gcm_" .. identifier(name)):gsub(base .. "$", "")
  local suffix = type == "sum" and base .. "_total" or base
  local ending = (stem .. suffix):match("_(%a+)$")
  if type ~= "sum" and (ending == "count" or ending == "sum" or ending == "bucket" or ending == "total") then
    stem = stem .. "_value"
  end
  local family, copies = stem .. suffix, 1
  while self.taken[family] do
    copies = copies + 1
    family = ("%s_%d%s"):format(stem, copies, suffix)
  end
  self.taken[family] = true
  self.write(("# HELP %s %s\n"):format(family, (escaped(help):gsub('"', "'"))))
  if type ~= "sum" then
    self.write(("# TYPE %s %s\n"):format(family, type))
    self.write(base ~= "" and ("# UNIT %s %s\n"):format(family, base:sub(2)) or "")
  end
  return family
end

---@param labels? table<string, any>
---@return string
function Exposition:label_set(labels)
  local parts = {}
  for _, set in ipairs({ self.labels, labels }) do
    for _, name in ipairs(tables.sorted_keys(set)) do
      local value = text.shortened(text.printable(tostring(set[name])), LABEL_LENGTH)
      table.insert(parts, ('%s="%s"'):format(name, (escaped(value):gsub('"', '\\"'))))
    end
  end
  return parts[1] and "{" .. table.concat(parts, ",") .. "}" or ""
end

---@param name string
---@param value number
---@param labels? table<string, any>
function Exposition:sample(name, value, labels)
  self.write(("%s%s %s\n"):format(name, self:label_set(labels), number(value)))
end

---@param name string
---@param entry? {value?: number, unit: string}
---@param type "gauge"|"sum"
---@param help string
function Exposition:single(name, entry, type, help)
  if entry and entry.value then
    self:sample(self:family(name, entry.unit, type, help), in_base_unit(entry.value, entry.unit))
  end
end

---The edges are the same for every recording, so that buckets add up over time and over hosts.
---@param unit string
---@return number[]
local function edges_for(unit)
  local edges = {}
  if unit == "bytes" then
    for power = 3, 19 do
      table.insert(edges, 1 << 2 * power)
    end
    return edges
  end
  local first = BASE_UNITS[unit] == "seconds" and 4 or unit == "ratio" and -4 or 0
  for power = first, first + 6 do
    for _, step in ipairs { 1, 2, 5 } do
      table.insert(edges, tonumber(step .. "e" .. power))
    end
  end
  return edges
end

---@param declaration gcm.Declaration
---@param cell gcm.Cell
---@param help string
function Exposition:histogram(declaration, cell, help)
  local unit = declaration.unit --[[@as string]]
  local family, edges = self:family(declaration.name, unit, "histogram", help), edges_for(unit)
  for i, count in ipairs(histogram.cumulative(cell, edges)) do
    local edge = number(in_base_unit(edges[i], unit) + 0.0):gsub("^%d+$", "%0.0")
    self:sample(family .. "_bucket", count, { le = edge })
  end
  self:sample(family .. "_bucket", cell.count, { le = "+Inf" })
  self:sample(family .. "_sum", in_base_unit(cell.total, unit))
  self:sample(family .. "_count", cell.count)
end

---Writes the first rows of a keyed instrument. The rest get no series: their sum falls when one of
---them moves up, and a counter must not fall.
---@param declaration gcm.Declaration
---@param rows table[]
---@param help string
function Exposition:keyed(declaration, rows, help)
  local unit, keys, seen = declaration.unit or "count", {}, {}
  for i, key in ipairs(declaration.by) do
    local name = identifier(key.name)
    local is_free = name:find("^%a") and not (RESERVED[name] or self.labels[name] or seen[name])
    keys[i] = is_free and name or ("key%d_%s"):format(i, name)
    seen[name] = true
  end
  local type = declaration.kind == "histogram" and "summary" or declaration.kind == "sum" and "sum" or "gauge"
  local name = declaration.name:gsub("[._]bytes$", "") .. " by " .. table.concat(keys, " ")
  local family = self:family(name, unit, type, help)
  for _, row in ipairs(table.move(rows, 1, LABEL_SETS, 1, {})) do
    local labels = {}
    for i, key in ipairs(declaration.by) do
      labels[keys[i]] = row[key.name] ~= "" and row[key.name] or row[key.name] == false and "false" or nil
    end
    local set = self:label_set(labels)
    if type == "summary" and not seen[set] then
      self:sample(family .. "_sum", in_base_unit(row.total, unit), labels)
      self:sample(family .. "_count", row.count, labels)
    elseif not seen[set] then
      self:sample(family, in_base_unit(row.value, unit), labels)
    end
    seen[set] = true
  end
end

---An alert must clear again, so while a trace is followed the plain names are the last interval's.
---@param name string of a histogram
---@param total gcm.ScopeResult
---@param interval gcm.ScopeResult?
function Exposition:statistics(name, total, interval)
  for _, statistic in ipairs { "p50", "p99", "max" } do
    local value = name .. "." .. statistic
    if interval then
      self:single(value, interval.values[value], "gauge", value .. ", in the last interval")
    end
    local family = interval and name .. ".overall." .. statistic or value
    self:single(family, total.values[value], "gauge", value .. ", over the whole trace")
  end
end

---@param result gcm.Result
function Exposition:inputs(result)
  local events, lost = 0, 0
  for _, input in ipairs(result.inputs) do
    events = events + (input.events or 0)
    lost = lost + (input.lost or 0)
  end
  self:single("trace", { value = result.results[1].wall, unit = "ns" }, "sum", "Time that the trace covers")
  self:single("trace.events", { value = events, unit = "count" }, "sum", "Events read")
  self:single("trace.lost_events", { value = lost, unit = "count" }, "sum", "Events lost while recording")
end

---@type gcm.Writer
return function(result, write, options)
  local out = setmetatable({ write = write, labels = options.labels or {}, taken = {} }, Exposition)
  local total, descriptions = result.results[1], {}
  for _, metric in ipairs(result.metrics) do
    descriptions[metric.name] = metric.description
  end
  out:inputs(result)
  local interval = options.state.is_followed and result.results[2] or nil
  if interval then
    out:single("interval", { value = interval.wall, unit = "ns" }, "gauge", "Length of the last interval")
  end
  for _, declaration in ipairs(result.instruments) do
    local name, rows = declaration.name, total.tables[declaration.name]
    local help = ("%s: %s"):format(name, declaration.help or descriptions[declaration.metric])
    if total.values[name .. ".count"] and declaration.kind == "histogram" then
      out:histogram(declaration, cells.fold(options.state.total.data[name] or {}), help)
      out:statistics(name, total, interval)
    else
      out:single(name, total.values[name], declaration.kind == "sum" and "sum" or "gauge", help)
      out:single(name .. ".per_op", total.values[name .. ".per_op"], "gauge", help)
    end
    if declaration.by and declaration.kind ~= "stacks" and rows and rows[1] then
      out:keyed(declaration, rows, help)
    end
  end
  write("# EOF\n")
end
