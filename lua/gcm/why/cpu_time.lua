-- Without the kernel's trace, the CPU time that the runtime reports bounds a pause's running time.
--
-- A JVM counts CPU time in ticks of 10 ms. A shorter pause gets a whole tick or none, which says
-- nothing about that pause, though the ticks of many add up to their CPU time. So such pauses share it.

---@class gcm.why.CpuTime
---@field first? gcm.why.Parts of the oldest pause that is waiting for its share
---@field package batch gcm.why.Parts[]
---@field package paused integer the time in the batch's pauses
---@field package used integer their CPU time, and what the last batch had to spare
---@field package later integer how many pauses have come since the batch began
local CpuTime = {}
CpuTime.__index = CpuTime

local TICK = 10000000
local BATCH = 100 * TICK
local MOST_PAUSES = 5000
-- A batch that caught more ticks than its share passes on this much to the next.
local MOST_SPARE = 30 * TICK

---@return gcm.why.CpuTime
function CpuTime.new()
  return setmetatable({ batch = {}, paused = 0, used = 0, later = 0 }, CpuTime)
end

---@param parts gcm.why.Parts
---@param time integer
local function book_running(parts, time)
  local unknown = parts.unknown
  if time > unknown then
    time = unknown
  elseif time < 0 then
    time = 0
  end
  parts.running, parts.unknown = time, unknown - time
end

function CpuTime:share_out()
  local used, paused = math.min(self.used, self.paused), self.paused
  self.used = math.min(self.used - used, MOST_SPARE)
  for _, parts in ipairs(self.batch) do
    local unknown = parts.unknown
    local share = paused > 0 and used * unknown // paused or 0
    used, paused = used - share, paused - unknown
    book_running(parts, share)
  end
  self.batch, self.first = {}, nil
  self.paused, self.later = 0, 0
end

---@param parts gcm.why.Parts get their running time now, or in `share_out`
---@param duration integer of the pause
---@param thread_time integer? of the pausing thread, which is exact
---@param ticked integer? the whole process's CPU time
function CpuTime:add(parts, duration, thread_time, ticked)
  if ticked and not thread_time and duration < TICK then
    self.first = self.first or parts
    self.batch[#self.batch + 1] = parts
    self.paused = self.paused + parts.unknown
    self.used = self.used + (ticked > 0 and ticked or 0)
  else
    book_running(parts, thread_time or ticked or 0)
  end
  if self.first then
    self.later = self.later + 1
    if self.paused >= BATCH or self.later >= MOST_PAUSES then
      self:share_out()
    end
  end
end

return CpuTime
