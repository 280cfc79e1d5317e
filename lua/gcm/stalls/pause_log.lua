-- The latest GC pauses of a trace without the scheduler's events. A log may have a hundred thousand and
-- nothing else, so they are kept in columns, and only the few that need an explanation become stops.

---A pause has a number, counted from 0, and the place `number % SIZE + 1` in each column.
---@class gcm.stalls.PauseLog
---@field count integer of all so far
---@field starts integer[]
---@field durations integer[]
---@field halts integer[]
---@field pids (integer|false)[]
---@field tids (integer|false)[]
---@field comms (string|false)[]
---@field names (string|false)[]
local PauseLog = { SIZE = 16384 }
PauseLog.__index = PauseLog

local SIZE = PauseLog.SIZE

---@return gcm.stalls.PauseLog
function PauseLog.new()
  local log = { count = 0, starts = {}, durations = {}, halts = {}, pids = {}, tids = {} }
  log.comms, log.names = {}, {}
  return setmetatable(log, PauseLog)
end

---@param start integer
---@param duration integer
---@param halt integer
---@param pid integer?
---@param tid integer?
---@param comm string?
---@param name string?
---@return gcm.stalls.Stop
function PauseLog.new_stop(start, duration, halt, pid, tid, comm, name)
  local stop = { start = start, duration = duration, halt = halt, pid = pid, cause = "gc", operation = name }
  stop.by = tid and { tid = tid, pid = pid, comm = comm }
  return stop
end

---@param start integer
---@param duration integer
---@param halt integer
---@param pid integer?
---@param tid integer?
---@param comm string?
---@param name string?
function PauseLog:add(start, duration, halt, pid, tid, comm, name)
  local count = self.count
  local place = count % SIZE + 1
  self.count = count + 1
  self.starts[place], self.durations[place], self.halts[place] = start, duration, halt
  self.pids[place], self.tids[place] = pid or false, tid or false
  self.comms[place], self.names[place] = comm or false, name or false
end

---@param place integer
---@return gcm.stalls.Stop
function PauseLog:stop_at(place)
  return PauseLog.new_stop(
    self.starts[place],
    self.durations[place],
    self.halts[place],
    self.pids[place] or nil,
    self.tids[place] or nil,
    self.comms[place] or nil,
    self.names[place] or nil
  )
end

---Appends the pauses that touch a stretch of time.
---@param found gcm.stalls.Stop[]
---@param from integer
---@param to integer
---@param disorder integer how far their ends may be out of order
function PauseLog:find(found, from, to, disorder)
  for number = self.count - 1, math.max(self.count - SIZE, 0), -1 do
    local place = number % SIZE + 1
    local ended = self.starts[place] + self.durations[place]
    if ended + disorder < from then
      break
    elseif ended > from and self.starts[place] < to then
      table.insert(found, self:stop_at(place))
    end
  end
end

---Whether the pauses of `least` or more do not overlap.
---@param first integer the number of the first to look at
---@param least integer
---@return boolean
function PauseLog:follow_each_other(first, least)
  local starts, durations, reached = self.starts, self.durations, math.mininteger
  for number = first, self.count - 1 do
    local place = number % SIZE + 1
    if durations[place] >= least then
      if starts[place] < reached then
        return false
      end
      reached = starts[place] + durations[place]
    end
  end
  return true
end

return PauseLog
