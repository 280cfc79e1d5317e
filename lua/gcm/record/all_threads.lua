-- A thread inherits only the events that its parent has when it starts. One that starts while they are
-- being opened would lack the rest for good, so they are opened again until no thread has started meanwhile.
local all_threads = {}

local ATTEMPTS = 4

---@class gcm.Opener
---@field threads fun(): integer[] the tids that there are now
---@field open fun(): integer? opens the events for those threads, or gives an errno
---@field close fun()

---@param before integer[]
---@param after integer[]
---@return boolean
local function has_new(before, after)
  local known = {}
  for _, tid in ipairs(before) do
    known[tid] = true
  end
  for _, tid in ipairs(after) do
    if not known[tid] then
      return true
    end
  end
  return false
end

---Unless it fails, the events are left open, even if threads never stop starting.
---@param opener gcm.Opener
---@return integer? errno
---@return boolean is_complete every thread has every event
function all_threads.open(opener)
  for attempt = 1, ATTEMPTS do
    local before = opener.threads()
    local code = opener.open()
    if code then
      return code, false
    elseif not has_new(before, opener.threads()) then
      return nil, true
    elseif attempt < ATTEMPTS then
      opener.close()
    end
  end
  return nil, false
end

return all_threads
