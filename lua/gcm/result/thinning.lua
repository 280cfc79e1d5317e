-- Bounds a table for drawing. Half of the rows that stay are the greatest of all; the others are the
-- greatest of each slice of time, and count in `stands_for` the rows that they replace.
local tables = require "gcm.util.tables"

local thinning = {}

---How many rows a table keeps when the result is charted.
thinning.ROWS = 4000

local NOT_AMOUNTS =
  { time = true, id = true, address = true, text = true, boolean = true, table = true, stack = true }

---@param columns gcm.Column[]
---@param sort? string as a table declares it
---@return string? time the column that places a row
---@return string? rank the column that says how much it matters
---@return boolean smallest whether less matters more
function thinning.axes(columns, sort)
  local sign, sorted_by = (sort or ""):match("^([+-]?)([^%s,]*)")
  local time, rank
  for _, column in ipairs(columns) do
    time = time or column.unit == "time" and column.name or nil
    if column.unit and not NOT_AMOUNTS[column.unit] and (not rank or column.name == sorted_by) then
      rank = column.name
    end
  end
  return time, rank, sign == "+" and rank == sorted_by
end

---@param rows table[]
---@param column? string
---@param sign integer
---@return number[] values -inf where there is none
local function numbers(rows, column, sign)
  local values = {}
  for i, row in ipairs(rows) do
    local value = row[column]
    values[i] = type(value) == "number" and value == value and sign * value or -math.huge
  end
  return values
end

---@param times number[]
---@param count integer
---@return number width a power of two, so that a later, wider slice holds whole earlier ones
local function slice_width(times, count)
  local first, last = math.huge, -math.huge
  for _, time in ipairs(times) do
    first = time < first and time > -math.huge and time or first
    last = time > last and time < math.huge and time or last
  end
  return 2 ^ math.ceil(math.log(math.max(last - first, 1) / math.max(count - 3, 1), 2))
end

---@param row table
---@param weight integer
---@return table
local function standing_for(row, weight)
  if weight == (row.stands_for or 1) then
    return row
  end
  local copy = {}
  for name, value in pairs(row) do
    copy[name] = value
  end
  copy.stands_for = weight
  return copy
end

---@param rows table[] left as they are
---@param limit integer
---@param time_column? string
---@param rank_column? string
---@param smallest? boolean
---@return table[] kept at most `limit`, in their order
function thinning.thin(rows, limit, time_column, rank_column, smallest)
  if #rows <= limit then
    return rows
  end
  local times, ranks = numbers(rows, time_column, 1), numbers(rows, rank_column, smallest and -1 or 1)
  local sorted = tables.copy(ranks)
  table.sort(sorted)
  local threshold, width = sorted[#sorted - limit // 2], slice_width(times, limit // 2)
  local slices, leaders, weights = {}, {}, {}
  for i, row in ipairs(rows) do
    local slice = math.abs(times[i]) < math.huge and times[i] // width or "untimed"
    local leader = leaders[slice]
    slices[i], leaders[slice] = slice, leader and ranks[leader] >= ranks[i] and leader or i
    weights[slice] = (weights[slice] or 0) + (row.stands_for or 1) - (ranks[i] > threshold and 1 or 0)
  end
  local kept = {}
  for i, row in ipairs(rows) do
    local own = ranks[i] > threshold and 1 or 0
    local weight = own + (leaders[slices[i]] == i and weights[slices[i]] or 0)
    if weight > 0 then
      kept[#kept + 1] = standing_for(row, weight)
    end
  end
  return kept
end

return thinning
