-- The pipe that GCM_MARKS names, which programs write the marks of their iterations to.
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local samples = require "gcm.record.samples"

local marks = {}

local LONGEST_MARK = 4096
local WRITABLE = tonumber("622", 8)

---Each line is stamped as it arrives.
---@param session gcm.RecordSession
---@return fun(data: string?)
local function new_reader(session)
  local rest, offset = "", processes.clock_offset() or 0
  local function on_machine_clock(time)
    return math.tointeger(tonumber(time)) and "time=" .. tonumber(time) - offset
  end
  return function(data)
    local lines = rest .. (data or "")
    local whole = lines:match("^.*\n") or ""
    for line in whole:gmatch("([^\n]*)\n") do
      if line:find("%S") then
        local mark = line:sub(1, LONGEST_MARK):gsub("%c", " "):gsub("%f[%S]time=(%d+)", on_machine_clock)
        samples.write(session, "mark", mark)
      end
    end
    rest = lines:sub(#whole + 1, #whole + LONGEST_MARK)
  end
end

---A program must never wait for the pipe or die of it. So after the recording the name leads to
---/dev/null, and the guard keeps reading for those who have the pipe open.
---@param session gcm.RecordSession
---@param hooks gcm.Hooks
function marks.accept(session, hooks)
  local path = hooks.path .. "/marks"
  local pipe = files.make_link("/dev/null", hooks.path .. "/off/marks")
    and files.make_fifo(path)
    and files.open(path, "both")
  if not pipe then
    session:say("iterations cannot be marked: TMPDIR has no named pipes")
    return
  end
  files.set_mode(path, WRITABLE)
  session.environment.GCM_MARKS = path
  session.loop:receive(pipe, new_reader(session))
  session:keep_for_guard(pipe)
  session:at_detach(function()
    session.loop:watch(pipe, nil)
    pipe:close()
  end)
end

return marks
