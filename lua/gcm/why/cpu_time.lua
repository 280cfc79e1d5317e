-- Without the kernel's trace, the CPU time that the runtime reports bounds a pause's running time.
--
-- A JVM counts CPU time in ticks of 10 ms. A shorter pause gets a whole tick or none, which says
-- nothing about that pause, though the ticks of many add up to their CPU time. So such pauses share it.

---@class gcm.why.CpuTime
---@field first? gcm.why.Explained the oldest pause that is waiting for its share
---@field package batch gcm.why.Explained[]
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
  parts.running = time < 0 and 0 or time < parts.unknown and time or parts.unknown
  parts.unknown = parts.unknown - parts.running
end

function CpuTime:share_out()
  local used, paused = math.min(self.used, self.paused), self.paused
  self.used = math.min(self.used - used, MOST_SPARE)
  for _, explained in ipairs(self.batch) do
    local parts = explained.parts
    local unknown = parts.unknown
    local share = paused > 0 and used * unknown // paused or 0
    used, paused = used - share, paused - unknown
    book_running(parts, share)
  end
  self.batch, self.first = {}, nil
  self.paused, self.later = 0, 0
end

---@param explained gcm.why.Explained gets its running time now, or in `share_out`
function CpuTime:add(explained)
  local pause, parts = explained.pause, explained.parts
  local ticked = not pause.thread_time and pause.user_time and pause.user_time + (pause.system_time or 0)
  if ticked and pause.duration < TICK then
    self.first = self.first or explained
    self.batch[#self.batch + 1] = explained
    self.paused = self.paused + parts.unknown
    self.used = self.used + math.max(ticked, 0)
  else
    book_running(parts, pause.thread_time or ticked or 0)
  end
  if self.first then
    self.later = self.later + 1
    if self.paused >= BATCH or self.later >= MOST_PAUSES then
      self:share_out()
    end
  end
end

return CpuTime
