-- What the charts of pauses and stalls share: a lane is one thread's states over a stretch of time.
local lanes = {}

local MOST_STRETCHES = 160

---@class gcm.why.Lane
---@field thread string
---@field role string
---@field awake? integer
---@field stretches any[][] each the time from the span's start, a duration and a state

---Joins each short stretch with the next few, under the state that took most of them, until a chart
---can show them all.
---@param stretches any[][]
---@param length integer of the time that they cover
---@return any[][]
function lanes.coarsen(stretches, length)
  if #stretches <= MOST_STRETCHES then
    return stretches
  end
  local grain = length * 2 / MOST_STRETCHES
  local joined, spent = {}, {}
  table.sort(stretches, function(a, b)
    return a[1] < b[1]
  end)
  for _, stretch in ipairs(stretches) do
    local last, duration, state = joined[#joined], stretch[2], stretch[3]
    if last and last[2] < grain and stretch[1] + duration - last[1] < 2 * grain then
      last[2] = stretch[1] + duration - last[1]
      spent[state] = (spent[state] or 0) + duration
      last[3] = spent[state] > spent[last[3]] and state or last[3]
    else
      joined[#joined + 1] = stretch
      spent = { [state] = duration }
    end
  end
  return joined
end

---Keeps the `top` greatest numbers so far.
---@param longest integer[] the least first
---@param duration integer
---@param top integer
---@return boolean is_among_them
function lanes.is_among_longest(longest, duration, top)
  if #longest == top and duration <= longest[1] then
    return false
  end
  longest[#longest == top and 1 or #longest + 1] = duration
  table.sort(longest)
  return true
end

return lanes
