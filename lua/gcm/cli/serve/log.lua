-- The part of a runtime's own GC log that was written during a region, as uniform events.
local check = require "gcm.host.check"
local core = require "gcm.core"
local json = require "gcm.json"

local log = {}

local BAD_INPUT = 3

---@param path string
---@return file*
local function open(path)
  return (check(io.open(path, "rb")))
end

---@param path string
---@return integer
function log.size(path)
  local file <close> = open(path)
  return (file:seek("end"))
end

---It raises errors.
---@param path string
---@param offset integer where the region's part begins
---@param types string[]
---@return table[] events each with its type in `event`
function log.events_since(path, offset, types)
  local file <close> = open(path)
  file:seek("set", offset)
  -- The runtime may be in the middle of a line.
  local part = file:read("a"):match("^.*\n")
  if not part or not types[1] then
    return {}
  end
  local copy = os.tmpname()
  local _ <close> = setmetatable({}, {
    __close = function()
      os.remove(copy)
    end,
  })
  local output = check(io.open(copy, "wb"))
  check(output:write(part))
  check(output:close())

  local engine <close> = core.new {}
  local events = {}
  local done, why, status = engine:query(
    "dump",
    { "jsonl", table.concat(types, "\n"), copy },
    function(answer)
      for line in (answer.lines or ""):gmatch("[^\n]+") do
        table.insert(events, (json.decode(line)))
      end
    end
  )
  -- A few lines of concurrent work are not recognisable as a log, and hold no pause.
  check(done or (status == BAD_INPUT and not part:find("Pause", 1, true)), why)
  return events
end

return log
