-- Reads the buckets of engine/instruments/cells.h.
local names = require "gcm.result.names"

local histogram = {}

local BUCKET_SHIFT = 42
local SIGN = 1 << (63 - BUCKET_SHIFT)

---@param bucket integer without its sign
---@return number
local function lower_edge(bucket)
  return (string.unpack("d", string.pack("i8", bucket << BUCKET_SHIFT)))
end

---The value that stands for a bucket: its middle, which is within 0.05 % of all that it holds.
---@param bucket integer
---@param cell gcm.Cell
---@return number
local function middle(bucket, cell)
  local size = bucket & (SIGN - 1)
  local low, high = lower_edge(size), lower_edge(size + 1)
  local value = size == 0 and 0 or low / 2 + high / 2
  if math.type(cell.total) == "integer" then
    value = high - low <= 1 and math.ceil(low) or math.floor(value)
  end
  return math.max(cell.min, math.min(cell.max, bucket >= SIGN and -value or value))
end

---@param cell gcm.Cell
---@return integer[] buckets by their value
local function in_order(cell)
  local buckets, order, count, lowest, highest = cell.buckets or {}, {}, 0, SIGN, 0
  for bucket in pairs(buckets) do
    count = count + 1
    order[count] = bucket >= SIGN and SIGN - 1 - bucket or bucket
    lowest, highest = bucket < lowest and bucket or lowest, bucket > highest and bucket or highest
  end
  -- Where buckets lie close together, trying each is faster than sorting.
  if highest < SIGN and highest - lowest < 16 * count then
    count = 0
    for bucket = lowest, highest do
      if buckets[bucket] then
        count = count + 1
        order[count] = bucket
      end
    end
    return order
  end
  table.sort(order)
  for i, place in ipairs(order) do
    order[i] = place < 0 and SIGN - 1 - place or place
  end
  return order
end

---Count, total, mean, min and max exactly; percentiles by nearest rank.
---@param cell gcm.Cell
---@return table<string, number>
function histogram.statistics(cell)
  if cell.count == 0 then
    return { count = 0, total = cell.total }
  end
  local statistics = {
    count = cell.count,
    total = cell.total,
    mean = cell.total / cell.count,
    min = cell.min,
    p50 = cell.min,
    p90 = cell.max,
    p99 = cell.max,
    p999 = cell.max,
    max = cell.max,
  }
  -- Every percentile of one or two values is an extreme.
  if cell.count <= 2 then
    return statistics
  end
  local order = in_order(cell)
  local place, below = 0, 0
  for _, name in ipairs(names.STATISTICS) do
    local per_mille = names.PERCENTILES[name]
    if per_mille then
      local rank = (cell.count * per_mille + 999) // 1000
      while below < rank and order[place + 1] do
        place = place + 1
        below = below + cell.buckets[order[place]]
      end
      if rank == cell.count then
        statistics[name] = cell.max
      elseif rank == 1 then
        statistics[name] = cell.min
      else
        statistics[name] = middle(order[place], cell)
      end
    end
  end
  return statistics
end

---By nearest rank; nil for an empty cell.
---@param cell gcm.Cell
---@param percent number
---@return number?
function histogram.percentile(cell, percent)
  -- The margin keeps a product such as 1000 * 99.9 / 100 from being rounded up to the next rank.
  local rank, below = math.ceil(cell.count * percent / 100 - 1e-7), 0
  if rank <= 1 then
    return cell.min
  elseif rank >= cell.count then
    return cell.max
  end
  for _, bucket in ipairs(in_order(cell)) do
    below = below + cell.buckets[bucket]
    if below >= rank then
      return middle(bucket, cell)
    end
  end
end

---How many values are at most each edge. One within 0.1 % above an edge may count as on it.
---@param cell gcm.Cell
---@param edges number[] ascending, above zero
---@return integer[]
function histogram.cumulative(cell, edges)
  local order, place, below, counts = in_order(cell), 1, 0, {}
  for i, edge in ipairs(edges) do
    while order[place] and (order[place] >= SIGN or lower_edge(order[place]) <= edge) do
      below, place = below + cell.buckets[order[place]], place + 1
    end
    counts[i] = below
  end
  return counts
end

---The range that holds a value: edges go 1, 2, 5, 10, or by powers of two for bytes.
---@param value number above zero
---@param unit? string
---@return number from
---@return number to
local function range_of(value, unit)
  if unit == "bytes" then
    local from = 2 ^ math.floor(math.log(value, 2))
    return from, 2 * from
  end
  local decade = 10 ^ math.floor(math.log(value, 10))
  if value < 2 * decade then
    return decade, 2 * decade
  elseif value < 5 * decade then
    return 2 * decade, 5 * decade
  end
  return 5 * decade, 10 * decade
end

---A few ranges to draw, without gaps between the positive ones.
---@param cell gcm.Cell
---@param unit? string
---@return {from: number, to: number, count: integer}[]
function histogram.bars(cell, unit)
  local bars, bar, value, surely_below = {}, nil, 0, 0
  for _, bucket in ipairs(in_order(cell)) do
    value = bucket < surely_below and value or middle(bucket, cell)
    if value <= 0 then
      bar = bar or { from = value, to = 0, count = 0 }
      bars[1] = bar
    end
    while value > 0 and (not bar or value >= bar.to) and #bars < 200 do
      local from, to = range_of(bar and bar.to > 0 and bar.to * 1.001 or value, unit)
      bar = { from = math.tointeger(from) or from, to = math.tointeger(to) or to, count = 0 }
      bars[#bars + 1] = bar
      surely_below = string.unpack("i8", string.pack("d", math.max(to - 1, 0))) >> BUCKET_SHIFT
    end
    bars[#bars].count = bars[#bars].count + cell.buckets[bucket]
  end
  return bars
end

return histogram
