-- Puts torn gctrace lines together again. The runtime writes a line in some thirty pieces, so other
-- output can land between any two; it ends in a newline, and the rest follows on a later line.
-- Where the foreign text begins can't be seen, so every boundary stays a candidate until a later
-- line completes one.
local torn = {}

local CANDIDATE_LIMIT = 1024

-- Below 10 ms the runtime prints two significant digits, so digits glued on after them are foreign.
local MILLISECONDS = { "^0%.0%d%d", "^0%.%d%d", "^%d%.%d", "^%d+" }
local NUMBERS = { N = { "^%d+" }, S = { "^%d+%.%d%d%d" }, T = MILLISECONDS }
local ENDING = { "^ %(forced%)%s*$", "^%s*$" }

local START = "gc |N| @|S|s |N|%"
local TIMES = "|: |T|+|T|+|T| ms clock, |T|+|T|/|T|/|T|+|T| ms cpu, |N|->|N|->|N| MB, |N| MB goal, "
local ROOTS = "|N| MB stacks, |N| MB globals, "

---@param template string pieces between bars
---@return string[][] pieces each a list of patterns
local function shape(template)
  local pieces = {}
  for piece in (template .. "|N| P"):gmatch("[^|]+") do
    table.insert(pieces, NUMBERS[piece] or { "^" .. piece:gsub("%p", "%%%0") })
  end
  table.insert(pieces, ENDING)
  return pieces
end

local SHAPES = {
  shape(START .. TIMES .. ROOTS),
  shape(START .. TIMES),
  shape(START .. "| (checking for goroutine leaks)" .. TIMES .. ROOTS),
}

---@class gcm.TornCandidate
---@field pieces string[][]
---@field done integer how many of them `text` holds
---@field text string

---@class gcm.TornLine
---@field candidates gcm.TornCandidate[] those made of the fewest fragments first
local Line = {}
Line.__index = Line

---@return gcm.TornLine
function torn.new()
  local candidates = {}
  for index, pieces in ipairs(SHAPES) do
    candidates[index] = { pieces = pieces, done = 0, text = "" }
  end
  return setmetatable({ candidates = candidates }, Line)
end

---Log lines tend to begin with a stamp, whose digits would run into the number before it.
---@param fragment string
---@return string
local function before_stamp(fragment)
  local stamp = fragment:find("20%d%d[/-][01]%d[/-][0-3]%d[ T]") or fragment:find("%d%d:%d%d:%d%d")
  return stamp and fragment:sub(1, stamp - 1) .. "\n." or fragment
end

---@param patterns string[]
---@param fragment string
---@param at integer
---@return integer?
local function piece_end(patterns, fragment, at)
  for _, pattern in ipairs(patterns) do
    local _, last = fragment:find(pattern, at)
    if last then
      return last
    end
  end
end

---Takes the next fragment, and returns the whole line once there is one.
---@param fragment string
---@return string?
function Line:add(fragment)
  local candidates = self.candidates
  fragment = before_stamp(fragment)
  for index = 1, #candidates do
    local from = candidates[index]
    local last = 0 ---@type integer?
    for done = from.done + 1, #from.pieces do
      last = piece_end(from.pieces[done], fragment, last + 1)
      if not last then
        break
      end
      local text = from.text .. fragment:sub(1, last)
      if done == #from.pieces then
        return text
      elseif #candidates < CANDIDATE_LIMIT then
        table.insert(candidates, { pieces = from.pieces, done = done, text = text })
      end
    end
  end
end

---The line if it lacks nothing but its ending.
---@return string?
function Line:without_ending()
  for _, candidate in ipairs(self.candidates) do
    if candidate.done == #candidate.pieces - 1 then
      return candidate.text
    end
  end
end

return torn
