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
local FIRST_THREADS = 8 -- The runtime starts its own before the program does any.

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
---@param spooled gcm.SpooledFile
---@param pid integer
---@param has_perf_maps boolean? whether gcm turned them on
---@return gcm.SpoolReader
local function read_file(launch, spooled, pid, has_perf_maps)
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
  local function finish()
    perf_maps.take(session, writer, not has_perf_maps)
  end
  return { take = session.traces:add(("dotnet-%d.nettrace"):format(writer.pid), writer), finish = finish }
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
  return function(spooled)
    local pid = math.tointeger(tonumber(spooled.name:match("^dotnet%-(%d+)%.nettrace$")))
    return pid and read_file(launch, spooled, pid, has_perf_maps)
  end
end

return dotnet
