-- .NET's EventPipe: through the environment at start-up, or through the diagnostics socket.
local described = require "gcm.record.runtimes.described"
local files = require "gcm.native.files"
local ipc = require "gcm.record.runtimes.dotnet.ipc"
local perf_maps = require "gcm.record.runtimes.perf_maps"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local providers = require "gcm.record.runtimes.dotnet.providers"

---@type gcm.RuntimeDriver
local dotnet = {} ---@diagnostic disable-line: missing-fields

local TIME_TO_START = 2 * 1000000000
local TIME_TO_FLUSH = 300 * 1000000 -- The runtime writes its buffers every 100 ms.
local END_OF_BLOCK, END_OF_STREAM = "\6", "\1"
local FIRST_THREADS = 8 -- The runtime starts its own before the program does any.

---@alias gcm.OpenNettraces table<gcm.SpooledFile, gcm.TraceWriter|"flushed">

dotnet.attach = ipc.attach

---A single-file or Native AOT program has the runtime inside it, and no library to tell it by.
function dotnet.runs(pid)
  local status = proc.status(pid)
  local folder, name = ipc.usual_socket(pid, status and status.inner_id or pid)
  if files.lstat(folder .. "/" .. name) then
    return true
  end
  for _, thread in pairs(proc.thread_names(pid, FIRST_THREADS)) do
    if thread:find("^%.NET ") then
      return true
    end
  end
  return false
end

---The environment has room for one trace, and the user's own keeps it.
function dotnet.needs_attaching(session, member, hooks)
  local path = proc.variable(member.pid, "DOTNET_EventPipeOutputPath") or ""
  if not path:find(hooks.traces, 1, true) then
    return proc.is_alive(member.pid)
  end
  session.tasks:wait(function()
    return session.traces:has(member) or member.has_spoilt_trace or session.is_ending
  end, TIME_TO_START)
  return member.has_spoilt_trace == true
end

function dotnet.why_untraced()
  return "a Native AOT program has one only if it is built with EventSourceSupport"
end

---A process in another pid namespace may have the same pid, and would overwrite the file, so that is
---renamed. If it has done so already, the file is of no use and both are attached to.
---@param launch gcm.Launch
---@param open gcm.OpenNettraces
---@param spooled gcm.SpooledFile
---@param pid integer
---@param has_perf_maps boolean? whether gcm turned them on
---@return gcm.SpoolReader
local function read_file(launch, open, spooled, pid, has_perf_maps)
  local session, path = launch.session, launch.hooks.spool .. "/" .. spooled.name
  os.rename(path, ("%s.%d"):format(path, processes.now()))
  session:look_around()
  local holders = session.traces:holders_of(spooled, pid)
  if holders[2] then
    for _, member in ipairs(holders) do
      member.has_spoilt_trace = true
    end
    return {}
  end
  local writer = session.traces:writer_of(spooled, pid)
  local append = session.traces:add(("dotnet-%d.nettrace"):format(writer.pid), writer)
  -- SIGTERM can end the runtime before it closes the stream. If it had time to write all that came
  -- before the end of the recording, the stream is closed here.
  local function finish()
    local last = spooled.file:read_at(spooled.copied - 1, 1)
    if open[spooled] == "flushed" and last == END_OF_BLOCK then
      append(END_OF_STREAM)
    end
    open[spooled] = nil
    perf_maps.take(session, writer, not has_perf_maps)
  end
  open[spooled] = writer
  return { take = append, finish = finish }
end

---Runs as a task.
---@param session gcm.RecordSession
---@param open gcm.OpenNettraces
local function wait_for_flush(session, open)
  local running = {}
  for spooled, writer in pairs(open) do
    local is_running = type(writer) == "table"
      and proc.is_alive(writer.pid)
      and not proc.is_stopped(writer.pid)
    running[#running + 1] = is_running and spooled or nil
  end
  session.tasks:wait(function()
    return not running[1]
  end, TIME_TO_FLUSH)
  for _, spooled in ipairs(running) do
    open[spooled] = open[spooled] and "flushed"
  end
end

function dotnet.prepare(launch)
  local session = launch.session
  local given = session.environment
  if (given.DOTNET_EnableEventPipe or given.COMPlus_EnableEventPipe or "0") ~= "0" then
    return nil
  end
  local list = {}
  for index, provider in ipairs(providers(session.wants)) do
    list[index] = ("%s:0x%x:%d"):format(provider.name, provider.keywords, provider.level)
  end
  local has_own_maps = given.DOTNET_PerfMapEnabled or given.COMPlus_PerfMapEnabled
  local has_perf_maps = session.wants.stacks and not has_own_maps
  local settings = {
    EnableEventPipe = "1",
    EventPipeConfig = table.concat(list, ","),
    EventPipeOutputPath = "{traces}/dotnet-{pid}.nettrace",
    EventPipeOutputStreaming = "1",
    EventPipeRundown = session.wants.stacks and "1" or "0", -- names the methods
    PerfMapEnabled = has_perf_maps and "3" or nil,
  }
  -- Native AOT reads only the first prefix, and versions before 6 only the second.
  local environment = {}
  for name, value in pairs(settings) do
    environment["DOTNET_" .. name] = value
    environment["COMPlus_" .. name] = value
  end
  described.apply(launch, { title = ".NET", environment = environment })
  local open = {}
  session:at_stop(function()
    wait_for_flush(session, open)
  end)
  return function(spooled)
    local pid = math.tointeger(tonumber(spooled.name:match("^dotnet%-(%d+)%.nettrace$")))
    return pid and read_file(launch, open, spooled, pid, has_perf_maps)
  end
end

return dotnet
