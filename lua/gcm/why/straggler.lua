-- The application thread that a pause had to wait for.

---@class gcm.why.Straggler
---@field tid integer
---@field comm? string
---@field state string what it mostly did meanwhile

-- Shorter waits are not looked into, and a thread takes about this long to park once it has halted.
local SLACK = 200000

---@param states gcm.ThreadState[]
---@param halted integer when the last thread had halted
---@return table[] threads each with its time awake until then, by state, and its running time after
local function summarise(states, halted)
  local threads, thread = {}, nil
  for _, state in ipairs(states) do
    if not thread or thread.tid ~= state.tid then
      thread = { tid = state.tid, comm = state.comm, spent = {}, awake = 0, ran_on = 0 }
      threads[#threads + 1] = thread
    end
    local before = math.max(0, math.min(state.duration, halted - state.start))
    if before > 0 and state.state ~= "sleeping" and state.state ~= "unknown" then
      thread.awake = thread.awake + before
      thread.spent[state.state] = (thread.spent[state.state] or 0) + before
      thread.state = thread.spent[state.state] > (thread.spent[thread.state] or 0) and state.state
        or thread.state
    end
    if state.state == "running" then
      thread.ran_on = thread.ran_on + state.duration - before
      thread.last_ran = before > 0 and state.start + before or thread.last_ran
    end
  end
  return threads
end

---The thread that ran last before the halt was complete. Those that run on through the pause, such
---as compiler threads, were not waited for.
---@param m gcm.Metric
---@param pause gcm.Pause|{start: integer, duration: integer, safepoint: integer}
---@param pid integer?
---@param collector {tid: integer?}[] threads that were not waited for
---@return gcm.why.Straggler?
return function(m, pause, pid, collector)
  local from, halted = pause.start - (pause.safepoint or 0), pause.start + (pause.suspension or 0)
  if not pid or halted - from < SLACK then
    return nil
  end
  local excluded, last = {}, nil
  for _, state in ipairs(collector) do
    excluded[state.tid] = true
  end
  for _, thread in ipairs(summarise(m:states({ pid = pid }, from, pause.start + pause.duration), halted)) do
    local held_it_up = thread.last_ran and thread.awake * 2 >= halted - from
    if held_it_up and not excluded[thread.tid] and thread.ran_on <= math.max(SLACK, pause.duration / 10) then
      last = (not last or thread.last_ran > last.last_ran) and thread or last
    end
  end
  return last and { tid = last.tid, comm = last.comm, state = last.state }
end
