-- The Mann-Whitney test, two-sided: how likely are two samples this far apart by chance alone?
local tables = require "gcm.util.tables"

local rank_test = {}

local EXACT_UP_TO = 30

---Twice each value's rank among all, so that the ranks of ties stay whole.
---@param first number[]
---@param second number[]
---@return integer[] ranks those of `first`, then those of `second`
function rank_test.doubled_ranks(first, second)
  local all = tables.append(tables.copy(first), second)
  local order, ranks = {}, {}
  for i = 1, #all do
    order[i] = i
  end
  table.sort(order, function(a, b)
    return all[a] < all[b]
  end)
  local from = 1
  for to = 1, #order do
    if to == #order or all[order[to + 1]] ~= all[order[to]] then
      for place = from, to do
        ranks[order[place]] = from + to
      end
      from = to + 1
    end
  end
  return ranks
end

---Counts the ways to deal the ranks that put the first sample at least as far from the middle.
---@param ranks integer[]
---@param size integer of the first sample
---@param distance number
---@return number
local function exact(ranks, size, distance)
  ---@type table<integer, table<integer, number>> by the number of ranks taken, and their sum
  local ways = { [0] = { [0] = 1 } }
  for dealt, rank in ipairs(ranks) do
    for taken = math.min(dealt, size), math.max(1, size - #ranks + dealt), -1 do
      local sums = ways[taken] or {}
      ways[taken] = sums
      for sum, count in pairs(ways[taken - 1]) do
        sums[sum + rank] = (sums[sum + rank] or 0) + count
      end
    end
  end
  local as_far, all = 0, 0
  for sum, count in pairs(ways[size]) do
    all = all + count
    if math.abs(sum - size * (#ranks + 1)) >= distance then
      as_far = as_far + count
    end
  end
  return as_far / all
end

---Both tails of the normal distribution, by Laplace's continued fraction or, near 0, a series.
---@param z number not negative
---@return number
local function normal_tails(z)
  local density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
  local fraction, series = z, 1
  for k = 60, 1, -1 do
    fraction = z + k / fraction
    series = 1 + series * z * z / (2 * k + 1)
  end
  return z > 3 and 2 * density / fraction or 1 - 2 * density * z * series
end

---@param ranks integer[] from doubled_ranks
---@param size integer of the first sample
---@param worth? number of a sample, as a share of an independent one; 1 by default
---@return number p
function rank_test.p(ranks, size, worth)
  worth = worth or 1
  local middle = #ranks + 1
  local sum, squares = 0, 0
  for i, rank in ipairs(ranks) do
    squares = squares + (rank - middle + 0.0) ^ 2
    if i <= size then
      sum = sum + rank - middle
    end
  end
  if #ranks <= EXACT_UP_TO and worth == 1 then
    return exact(ranks, size, math.abs(sum))
  end
  local deviation = math.sqrt(squares * size * (#ranks - size) / (#ranks * (#ranks - 1)) / worth)
  return deviation > 0 and normal_tails(math.max(math.abs(sum) - 1, 0) / deviation) or 1
end

---The smallest p that samples of these sizes can give.
---@param first integer
---@param second integer
---@return number
function rank_test.smallest_p(first, second)
  local p = first == second and 2 or 1
  for k = 1, math.min(first, second) do
    p = p * k / (math.max(first, second) + k)
  end
  return math.min(p, 1)
end

return rank_test
