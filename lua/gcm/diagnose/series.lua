-- A size over time, in bounded memory, and its trend.
local statistics = require "gcm.util.statistics"

---@class gcm.Series
---@field times integer[]
---@field sizes integer[]
---@field private step integer the least time between two points
---@field private step_end integer where the step of the last point ends
---@field private lowest integer the size of that point
local Series = {}
Series.__index = Series

local MOST_POINTS = 128
local PARTS = 16
local FEWEST_POINTS = 4

---@return gcm.Series
function Series.new()
  return setmetatable({ times = {}, sizes = {}, step = 1, step_end = math.mininteger, lowest = 0 }, Series)
end

---Of the points in one step of time only the lowest is kept, since garbage can only add to a size.
---@param time integer
---@param size integer
function Series:add(time, size)
  local is_in_step = time < self.step_end
  if is_in_step and size >= self.lowest then
    return
  end
  local times, sizes = self.times, self.sizes
  local last = #times
  self.lowest = size
  if is_in_step then
    times[last], sizes[last] = math.max(time, times[last]), size
    return
  end
  times[last + 1], sizes[last + 1] = time, size
  self.step_end = (time // self.step + 1) * self.step
  if last == MOST_POINTS then
    self.step = math.max(2 * self.step, (time - times[1]) // (MOST_POINTS // 2))
    self.times, self.sizes, self.step_end = {}, {}, math.mininteger
    for index, old in ipairs(times) do
      self:add(old, sizes[index])
    end
  end
end

---Cuts the time into parts, and keeps the lowest point of each.
---@param before? integer leave out the points after this time
---@return integer[] times
---@return integer[] sizes
---@return integer end_time
function Series:lower_edge(before)
  local last = #self.times
  while before and last > 0 and self.times[last] > before do
    last = last - 1
  end
  local times, sizes, last_part = {}, {}, nil
  for index = 1, last do
    local time, size = self.times[index], self.sizes[index]
    local part = (time - self.times[1]) // ((self.times[last] - self.times[1]) // PARTS + 1)
    if part ~= last_part then
      table.insert(times, time)
      table.insert(sizes, size)
      last_part = part
    elseif size < sizes[#sizes] then
      times[#times], sizes[#sizes] = time, size
    end
  end
  return times, sizes, self.times[last]
end

---Whether each quarter of the points lies well above the one before, as no single step would make it.
---Both its lowest and its last point may show that, since either can be off.
---@param times integer[]
---@param sizes integer[]
---@param first integer
---@param slope number
---@return boolean
local function is_steady(times, sizes, first, slope)
  local function rises(from, to)
    return sizes[to] - sizes[from] > 0.25 * slope * (times[to] - times[from])
  end
  local count = #times - first + 1
  local parts = math.min(count, 4)
  local lowest_before
  for part = 1, parts do
    local from, to = first + count * (part - 1) // parts, first + count * part // parts - 1
    local lowest = from
    for index = from + 1, to do
      lowest = sizes[index] < sizes[lowest] and index or lowest
    end
    if lowest_before then
      local is_higher = sizes[lowest] > sizes[lowest_before]
      if not (is_higher and (rises(lowest_before, lowest) or rises(from - 1, to))) then
        return false
      end
    end
    lowest_before = lowest
  end
  return slope > 0
end

---A trend takes the later half of the time. If that has too few points it reaches further back, but
---never into the first tenth.
---@param times integer[]
---@param origin integer
---@return integer
local function first_of_trend(times, origin)
  local last = #times
  local first = last
  while first > 1 do
    local share = (times[first - 1] - origin) / (times[last] - origin)
    if share < (last - first + 1 < FEWEST_POINTS and 0.1 or 0.5) then
      break
    end
    first = first - 1
  end
  return first
end

---@class gcm.Trend
---@field from integer the time of its first point
---@field to integer
---@field first number the size at `from`, on the line
---@field last number
---@field slope number in bytes per ns
---@field points integer
---@field steady boolean it rises all along, to a level that the points before it never had

---The line along the lower edge of the later half, which leaves out the warm-up. Its slope is the
---median of those between all pairs (Theil and Sen), so that a few outliers do not tilt it.
---@param before? integer leave out the points after this time
---@param origin? integer when the run began, if that is before the first point
---@return gcm.Trend? trend nil with too few points
function Series:trend(before, origin)
  local times, sizes, to = self:lower_edge(before)
  local last = #times
  if last < 2 then
    return nil
  end
  local first = first_of_trend(times, math.min(origin or times[1], times[1]))
  if last == 2 and not origin then
    first = 1 -- These are all that is known of the heap.
  end
  if first == last then
    return nil
  end
  local slopes, levels = {}, {}
  for i = first, last - 1 do
    for j = i + 1, last do
      table.insert(slopes, (sizes[j] - sizes[i]) / (times[j] - times[i]))
    end
  end
  local slope = statistics.spread(slopes).median
  for i = first, last do
    table.insert(levels, sizes[i] + slope * (times[last] - times[i]))
  end
  local level = statistics.spread(levels).median + slope * (to - times[last])
  local rise = slope * (to - times[first])
  -- A load that comes and goes has been about as high before, for more than a moment.
  local earlier = table.move(sizes, 1, first - 1, 1, {})
  table.sort(earlier)
  local was_higher = first > 1 and earlier[math.ceil(0.9 * #earlier)] >= level - rise / 4
  return {
    from = times[first],
    to = to,
    first = level - rise,
    last = level,
    slope = slope,
    points = last - first + 1,
    steady = not was_higher and is_steady(times, sizes, first, slope),
  }
end

return Series
