-- Lays the isolates of a log on one clock. Each counts time from its own start, which the log does
-- not give, so a new one is placed with its first record no earlier than the line before it.
local series = require "gcm.util.series"

local isolates = {}

-- In a container, a program that starts again gets the same small pid.
local CONTAINER_PIDS = 100

---@class gcm.V8Isolate: gcm.SeriesMember
---@field name string
---@field pid? integer
---@field lives integer how many isolates have had this address
---@field stamp integer of its last record
---@field offset integer from its clock to the log's

---@class gcm.V8Isolates
---@field by_address table<string, gcm.V8Isolate>
---@field firsts table<integer, gcm.V8Isolate> the first isolate of each process
---@field latest? gcm.V8Isolate that wrote last
---@field now integer
local Isolates = {}
Isolates.__index = Isolates

---@return gcm.V8Isolates
function isolates.new()
  return setmetatable({ by_address = {}, firsts = {}, now = 0 }, Isolates)
end

---The isolate that a new one may follow. A worker follows none.
---@param pid integer?
---@param same_address gcm.V8Isolate?
---@return gcm.V8Isolate?
function Isolates:predecessor(pid, same_address)
  local latest = self.latest
  if same_address or not (latest and pid) then
    return same_address
  elseif not self.firsts[pid] then
    return self.firsts[latest.pid]
  end
  return pid < CONTAINER_PIDS and latest or nil
end

---@param address string
---@param pid integer?
---@param stamp integer
---@param duration integer of the pause that ends then
---@return gcm.V8Isolate
function Isolates:add(address, pid, stamp, duration)
  local before = self.by_address[address]
  local lives = before and before.lives + 1 or 1
  local name = lives > 1 and address .. "#" .. lives or address
  local isolate = { name = name, pid = pid, lives = lives, offset = math.max(self.now - stamp, 0) }
  local predecessor = self:predecessor(pid, before)
  series.begin(isolate, name, predecessor)
  -- The pauses of a series must not overlap. One that shares its process may be a worker after all.
  if predecessor and (before or predecessor.pid ~= pid) then
    isolate.offset = math.max(self.now - stamp + duration, 0)
  end
  self.by_address[address] = isolate
  if pid and not self.firsts[pid] then
    self.firsts[pid] = isolate
  end
  return isolate
end

---Books a record to the isolate at its address, or to a new one if the clock has gone back.
---@param address string
---@param pid integer?
---@param stamp integer
---@param duration integer of the pause that ends then
---@return gcm.V8Isolate
function Isolates:place(address, pid, stamp, duration)
  local isolate = self.by_address[address]
  if not isolate or stamp < isolate.stamp then
    isolate = self:add(address, pid, stamp, duration)
  end
  isolate.stamp = stamp
  self.latest = isolate
  if stamp + isolate.offset > self.now then
    self.now = stamp + isolate.offset
  end
  return isolate
end

return isolates
