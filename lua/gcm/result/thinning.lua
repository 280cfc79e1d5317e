-- Bounds a table for drawing, as engine/instruments/thinning.h describes. A row that replaces others
-- has `stands_for`, `stands_for_time`, `stands_from` and `stands_to`; docs/reference/results.md has them.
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
  local axes = { time = time_column, rank = rank_column, smallest = smallest }
  return require("gcm.native.row_log").thin(rows, limit, axes)
end

return thinning
