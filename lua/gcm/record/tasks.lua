-- Work that waits, such as a conversation with a runtime, while the recording goes on.
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@class gcm.Tasks
---@field private loop gcm.Loop
---@field private waiting table<thread, {done: (fun(): any), deadline: integer, poll: integer}>
---@field private own table<thread, true>
local Tasks = {}
Tasks.__index = Tasks

local FIRST_POLL, SLOWEST_POLL = 500000, 100000000

---@param loop gcm.Loop
---@return gcm.Tasks
function Tasks.new(loop)
  return setmetatable({ loop = loop, waiting = {}, own = setmetatable({}, { __mode = "k" }) }, Tasks)
end

---@private
---@param task thread
---@param ... any
function Tasks:resume(task, ...)
  self.waiting[task] = nil
  local succeeded, why = coroutine.resume(task, ...)
  if not succeeded then
    error(why, 0)
  end
end

---The longer a task has waited, the less often it is looked at.
---@private
---@param task thread
function Tasks:poll(task)
  local wait = self.waiting[task]
  self.loop:after(FIRST_POLL, function(now)
    local is_done = wait.done()
    if is_done or now >= wait.deadline then
      self:resume(task, is_done and true or false)
      return nil
    end
    wait.poll = math.min(wait.poll * 3 // 2, SLOWEST_POLL)
    return wait.poll
  end)
end

---Runs `work` until it first waits.
---@param work fun()
function Tasks:spawn(work)
  local task = coroutine.create(work)
  self.own[task] = true
  self:resume(task)
end

---A task is suspended meanwhile; any other caller turns the loop.
---@param done fun(): any
---@param limit? integer ns
---@return boolean done
function Tasks:wait(done, limit)
  local task = coroutine.running()
  if done() then
    return true
  elseif not self.own[task] then
    local outcome
    self:spawn(function()
      outcome = self:wait(done, limit)
    end)
    self.loop:run_until(function()
      return outcome ~= nil
    end)
    return outcome
  end
  local deadline = limit and processes.now() + limit or math.maxinteger
  self.waiting[task] = { done = done, deadline = deadline, poll = FIRST_POLL }
  self:poll(task)
  return coroutine.yield()
end

---@param limit? integer ns
---@return boolean done whether all tasks are
function Tasks:wait_for_all(limit)
  return self.loop:run_until(function()
    return not next(self.waiting)
  end, limit)
end

---Ends all that the loop does at intervals, except for these tasks.
function Tasks:keep_only_these()
  self.loop:drop_timers()
  for task, wait in pairs(self.waiting) do
    wait.poll = FIRST_POLL
    self:poll(task)
  end
end

return Tasks
