-- One cause has many victims. This makes one stall of the symptoms that overlap and share a cause.
local grouping = {}

---@class gcm.stalls.Stall
---@field symptom gcm.stalls.Symptom the one that stands for all, and gives the stall its times
---@field symptoms gcm.stalls.Symptom[]
---@field victims? integer
---@field victim_kind? "mark"|"request"|"thread"
---@field lock? string the class of the lock, if the runtime told
---@field code? string the program's innermost frames on the culprit's stack, once the stall has a row
---@field hindered? gcm.stalls.Symptom the longest stop in it that has a hindrance
---@field owner? gcm.stalls.Thread of that lock

-- These causes are one thread's doing. The others hold up a whole process.
local OF_A_THREAD = { running = true, sleeping = true, io = true }

-- Among symptoms of about the same length, the one that says most stands for the stall.
local RANKS = { mark = 7, stopped = 6, stop = 5, held = 4, request = 3, loop = 2, lock = 1, wait = 0 }
local ABOUT_AS_LONG = 0.8
-- In an index by process: the stalls whose process is not known, and all stalls.
local ANY_PROCESS, ALL_PROCESSES = -1, -2

---@param symptom gcm.stalls.Symptom
---@return boolean
local function is_own_fault(symptom)
  local culprit = symptom.culprit
  return culprit ~= nil and (culprit.local_tid or culprit.tid) == symptom.tid
end

grouping.is_own_fault = is_own_fault

---A waiter that gets a lock by trying again, and not by being woken, seems to have slept for itself.
---@param symptom gcm.stalls.Symptom
---@return boolean
local function may_be_a_waiter(symptom)
  return symptom.cause == "sleeping" and is_own_fault(symptom) and not (symptom.part and symptom.part.call)
end

---A long poll looks just like a request that is held up by a timer or by a service that was not recorded.
---@param symptom gcm.stalls.Symptom
---@return boolean
local function may_be_a_long_poll(symptom)
  if symptom.kind ~= "request" then
    return false
  elseif symptom.cause == "unknown" then
    return symptom.sharing ~= nil or symptom.overtaken == true
  end
  local call = symptom.part and symptom.part.call
  return symptom.cause == "sleeping" and is_own_fault(symptom) and call ~= "recv"
end

---Whether all that is seen of a stall is requests that may have been meant to wait.
---@param stall gcm.stalls.Stall
---@return boolean
function grouping.may_be_meant(stall)
  for _, symptom in ipairs(stall.symptoms) do
    if not may_be_a_long_poll(symptom) then
      return false
    end
  end
  return true
end

---A log may not name its process.
---@param a gcm.stalls.Thread
---@param b gcm.stalls.Thread
---@return boolean
local function in_one_process(a, b)
  local first, second = a.local_pid or a.pid, b.local_pid or b.pid
  return not first or not second or first == second
end

---@param symptom gcm.stalls.Symptom
---@param first gcm.stalls.Symptom of a stall
---@return boolean
local function belongs_with(symptom, first)
  local overlap = math.min(symptom.start + symptom.duration, first.start + first.duration)
    - math.max(symptom.start, first.start)
  if symptom.cause == "unknown" then
    return overlap * 2 >= symptom.duration and in_one_process(symptom, first)
  elseif overlap * 2 < math.min(symptom.duration, first.duration) then
    return false
  end
  if symptom.kind == "stop" and first.kind == "stop" then
    -- A heap dump's safepoint holds a collection.
    return in_one_process(symptom, first)
  end
  local culprit, other = symptom.culprit or symptom, first.culprit or first
  if may_be_a_waiter(symptom) and not is_own_fault(first) and in_one_process(symptom, first) then
    local apart = math.abs(symptom.start + symptom.duration - first.start - first.duration)
    if apart * 10 <= symptom.duration and overlap >= ABOUT_AS_LONG * symptom.duration then
      return true
    end
  end
  if OF_A_THREAD[symptom.cause] and OF_A_THREAD[first.cause] and culprit.tid == other.tid then
    return true
  elseif symptom.cause ~= first.cause then
    -- The waiters of a thread that also waits for a CPU see more or less of that.
    return culprit.tid == other.tid and not symptom.stop and not first.stop
  elseif OF_A_THREAD[symptom.cause] then
    -- Threads that all wait for a disk or a remote service at once most likely wait for the same.
    return symptom.cause ~= "running"
      and is_own_fault(symptom)
      and is_own_fault(first)
      and in_one_process(culprit, other)
  end
  return in_one_process(culprit, other)
end

---@param symptom gcm.stalls.Symptom
---@return integer
local function worth(symptom)
  return 2 * RANKS[symptom.kind] + (is_own_fault(symptom) and 0 or 1)
end

---@param symptoms gcm.stalls.Symptom[] the explained first, and then the longest
---@return gcm.stalls.Symptom
local function representative(symptoms)
  local best = symptoms[1]
  local least = ABOUT_AS_LONG * best.duration
  for _, symptom in ipairs(symptoms) do
    if symptom.duration >= least and symptom.cause == symptoms[1].cause and worth(symptom) > worth(best) then
      best = symptom
    end
  end
  return best
end

---Counts marks if there are any, else requests or threads, whichever are more.
---@param stall gcm.stalls.Stall
local function count_victims(stall)
  local counts, seen = { mark = 0, request = 0, thread = 0 }, {}
  local chosen = stall.symptom
  local culprit = OF_A_THREAD[chosen.cause] and not is_own_fault(chosen) and chosen.culprit
  for _, symptom in ipairs(stall.symptoms) do
    local is_culprit = culprit and (culprit.local_tid or culprit.tid) == symptom.tid
    if not is_culprit and symptom.kind ~= "stop" then
      if counts[symptom.kind] then
        counts[symptom.kind] = counts[symptom.kind] + 1
      end
      counts.request = counts.request + (symptom.ready or 0)
      local thread = symptom.tid or symptom.comm or symptom
      counts.thread = counts.thread + (seen[thread] and 0 or 1)
      seen[thread] = true
    end
  end
  local kind = counts.mark > 0 and "mark" or "request"
  if counts[kind] == 0 or (chosen.cause == "stopped" and counts.thread > counts[kind]) then
    kind = "thread"
  end
  if counts[kind] > 0 then
    stall.victims, stall.victim_kind = counts[kind], kind
  end
end

---A runtime names the thread that held a lock last, which for most waiters is a fellow waiter.
---@param stall gcm.stalls.Stall
local function find_lock(stall)
  local waiters = {}
  for _, symptom in ipairs(stall.symptoms) do
    if symptom.lock then
      stall.lock = stall.lock or symptom.lock
      waiters[symptom.tid or symptom] = true
    end
  end
  for _, symptom in ipairs(stall.symptoms) do
    if symptom.owner and not waiters[symptom.owner.tid] then
      stall.owner = stall.owner or symptom.owner
    end
  end
end

---@param a gcm.stalls.Symptom
---@param b gcm.stalls.Symptom
---@return boolean
local function comes_first(a, b)
  if (a.cause == "unknown") ~= (b.cause == "unknown") then
    return b.cause == "unknown"
  elseif may_be_a_waiter(a) ~= may_be_a_waiter(b) then
    return may_be_a_waiter(b)
  elseif a.duration ~= b.duration then
    return a.duration > b.duration
  end
  return a.start < b.start or a.start == b.start and (a.tid or 0) < (b.tid or 0)
end

---@alias gcm.stalls.Index table<integer, gcm.stalls.Stall[]> by process

---@param index gcm.stalls.Index
---@param stall gcm.stalls.Stall
local function enter(index, stall)
  local symptom = stall.symptom
  local culprit = symptom.culprit or symptom
  local pid = culprit.local_pid or culprit.pid or ANY_PROCESS
  local keys = { ALL_PROCESSES, pid }
  if symptom.pid and symptom.pid ~= pid then
    table.insert(keys, symptom.pid)
  end
  for _, key in ipairs(keys) do
    index[key] = index[key] or {}
    table.insert(index[key], stall)
  end
end

---@param stalls gcm.stalls.Stall[]?
---@param symptom gcm.stalls.Symptom
---@return gcm.stalls.Stall?
local function first_fit(stalls, symptom)
  local from, to = symptom.start, symptom.start + symptom.duration
  if not stalls then
    return nil
  end
  for place = 1, #stalls do
    local first = stalls[place].symptom
    if first.start < to and first.start + first.duration > from and belongs_with(symptom, first) then
      return stalls[place]
    end
  end
  return nil
end

---@param index gcm.stalls.Index
---@param symptom gcm.stalls.Symptom
---@return gcm.stalls.Stall?
local function find_stall(index, symptom)
  local culprit = symptom.culprit or symptom
  local pid = culprit.local_pid or culprit.pid
  if not pid then
    return first_fit(index[ALL_PROCESSES], symptom)
  end
  return first_fit(index[pid], symptom) or first_fit(index[ANY_PROCESS], symptom)
end

---@param stall gcm.stalls.Stall
---@return gcm.stalls.Stall
local function complete(stall)
  local symptom = stall.symptom
  if stall.symptoms[2] or symptom.lock or symptom.kind ~= "wait" then
    stall.symptom = representative(stall.symptoms)
    count_victims(stall)
    find_lock(stall)
    for _, member in ipairs(stall.symptoms) do
      stall.hindered = stall.hindered or member.hindrance and member
    end
  else
    stall.victims, stall.victim_kind = 1, "thread"
  end
  return stall
end

---@param run gcm.stalls.Symptom[] without a gap between them
---@param stalls gcm.stalls.Stall[] gets their stalls
local function group(run, stalls)
  table.sort(run, comes_first)
  local first_new, index = #stalls + 1, {}
  for _, symptom in ipairs(run) do
    local stall = find_stall(index, symptom)
    if stall then
      table.insert(stall.symptoms, symptom)
    else
      stall = { symptom = symptom, symptoms = { symptom } }
      table.insert(stalls, stall)
      enter(index, stall)
    end
  end
  for place = first_new, #stalls do
    complete(stalls[place])
  end
end

---@param symptoms gcm.stalls.Symptom[]
---@return gcm.stalls.Stall[]
function grouping.stalls(symptoms)
  local stalls, timed = {}, {}
  for _, symptom in ipairs(symptoms) do
    if symptom.start then
      table.insert(timed, symptom)
    else
      table.insert(stalls, complete({ symptom = symptom, symptoms = { symptom } }))
    end
  end
  table.sort(timed, function(a, b)
    return a.start < b.start
  end)
  local run, reached = {}, math.mininteger
  for _, symptom in ipairs(timed) do
    if symptom.start >= reached and run[1] then
      group(run, stalls)
      run = {}
    end
    table.insert(run, symptom)
    reached = math.max(reached, symptom.start + symptom.duration)
  end
  group(run, stalls)
  return stalls
end

return grouping
