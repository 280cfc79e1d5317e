-- The recorder's event loop: files that became readable, and timers.
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@class gcm.Loop
---@field private watched gcm.File[]
---@field private readers table<gcm.File, fun()>
---@field private timers {due: integer, run: fun(now: integer): integer?}[]
local Loop = {}
Loop.__index = Loop

local LONGEST_WAIT, GRID = 1000000000, 10000000

---@return gcm.Loop
function Loop.new()
  return setmetatable({ watched = {}, readers = {}, timers = {} }, Loop)
end

---@param file gcm.File
---@param reader fun()? nil stops watching
function Loop:watch(file, reader)
  self.readers[file] = reader
  self.watched = {}
  for each in pairs(self.readers) do
    table.insert(self.watched, each)
  end
end

---Hands over what arrives in a pipe or socket, and nil at its end.
---@param file gcm.File
---@param receive fun(data: string?)
function Loop:receive(file, receive)
  self:watch(file, function()
    local data = file:read()
    if not data then
      self:watch(file, nil)
    end
    receive(data)
  end)
end

---@param delay integer ns
---@param run fun(now: integer): integer? returns the delay until its next run, or nil for none
function Loop:after(delay, run)
  table.insert(self.timers, { due = processes.now() + delay, run = run })
end

function Loop:drop_timers()
  self.timers = {}
end

---Timers that repeat keep to one grid, so that they share their wakeups.
---@param now integer
---@param delay integer
---@return integer due
local function aligned(now, delay)
  return delay < GRID and now + delay or (now + delay + GRID // 2) // GRID * GRID
end

---Serves the files that are ready within `wait` ns, then the timers that are due.
---@param wait integer
---@return boolean busy whether any file was
function Loop:turn(wait)
  local now = processes.now()
  for _, timer in ipairs(self.timers) do
    wait = math.min(wait, timer.due - now)
  end
  local ready = files.wait(self.watched, math.max(wait, 0))
  for _, file in ipairs(ready) do
    if self.readers[file] then
      self.readers[file]()
    end
  end
  for index = #self.timers, 1, -1 do
    local timer = self.timers[index]
    now = processes.now()
    if timer.due <= now then
      local delay = timer.run(now)
      if delay then
        timer.due = aligned(now, delay)
      else
        table.remove(self.timers, index)
      end
    end
  end
  return #ready > 0
end

---@param done fun(): any
---@param limit integer? ns
---@return boolean done
function Loop:run_until(done, limit)
  local deadline = limit and processes.now() + limit or math.maxinteger
  while not done() do
    local left = deadline - processes.now()
    if left <= 0 then
      return false
    end
    self:turn(math.min(left, LONGEST_WAIT))
  end
  return true
end

return Loop
