-- Tells the processes in a gctrace log apart. The lines name none, but each process numbers its
-- cycles from 1 and times them from its own start.
local series = require "gcm.util.series"

local runs = {}

local REMEMBERED = 64

---@class gcm.GoRun: gcm.SeriesMember
---@field index integer
---@field number integer of its last cycle
---@field start integer of that cycle, on the process's clock
---@field offset integer from that clock to the log's

---@class gcm.GoRuns
---@field recent gcm.GoRun[]
---@field latest? gcm.GoRun that wrote last
---@field count integer
local Runs = {}
Runs.__index = Runs

---@return gcm.GoRuns
function runs.new()
  return setmetatable({ recent = {}, count = 0 }, Runs)
end

---Books a cycle to the process that it continues best, or to a new one that starts at `now`.
---@param number integer
---@param start integer
---@param now integer
---@return gcm.GoRun run
---@return integer skipped cycles of that process that the log lacks
function Runs:place(number, start, now)
  local best
  for _, run in ipairs(self.recent) do
    if run.number < number and run.start <= start and (not best or run.number >= best.number) then
      best = run
    end
  end
  -- An earlier process may have ended on just the number before a later one's gap.
  local newest = self.recent[#self.recent]
  if best and newest.number < number and newest.start <= start and best.offset + start < now - 1e9 then
    best = newest
  end
  if not best then
    self.count = self.count + 1
    best = { index = self.count, number = number - 1, start = start, offset = now }
    series.begin(best, "run " .. self.count, self.latest)
    table.insert(self.recent, best)
    if #self.recent > REMEMBERED then
      table.remove(self.recent, 1)
    end
  end
  local skipped = number - best.number - 1
  best.number = number
  best.start = start
  self.latest = best
  return best, skipped
end

return runs
