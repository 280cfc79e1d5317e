-- .NET's EventPipe: through the environment at start-up, or through the diagnostics socket.
-- The protocol: documentation/design-docs/ipc-protocol.md in dotnet/diagnostics.
local described = require "gcm.record.runtimes.described"
local files = require "gcm.native.files"
local perf_maps = require "gcm.record.runtimes.perf_maps"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local sockets = require "gcm.native.sockets"

---@type gcm.RuntimeDriver
local dotnet = {} ---@diagnostic disable-line: missing-fields

local RUNTIME = "Microsoft-Windows-DotNETRuntime"
local MARKERS = { "BenchmarkDotNet.EngineEventSource", "Microsoft-Xunit-Benchmark" } -- of iterations
local GC_KEYWORD, CONTENTION_KEYWORD, ALL_KEYWORDS = 0x1, 0x4000, -1
-- What can be asked of the runtime without making it do more work: loader, JIT, contention,
-- exceptions and threading.
local COMMON_KEYWORDS = 0x1c019
local INFORMATIONAL, VERBOSE = 4, 5

local MAGIC, HEADER = "DOTNET_IPC_V1\0", "<c14I2BBI2"
local EVENTPIPE, STOP_TRACING, COLLECT_TRACING_2, OK = 0x02, 0x01, 0x03, 0x00
-- The runtime holds at most this much for a recorder that has fallen behind.
local BUFFER_MB, NETTRACE = 64, 1
local STREAM_HEADER_SIZE = 102 -- of the stream, which a reader needs before it can follow the rest
local FIRST_THREADS = 8 -- The runtime starts its own before the program does any.
local TIME_TO_START, TIME_TO_STOP = 2 * 1000000000, 10 * 1000000000

---@param wants gcm.Wants
---@return {name: string, keywords: integer, level: integer}[]
local function providers(wants)
  local keywords = GC_KEYWORD | (wants.locks and CONTENTION_KEYWORD or 0)
  local level = wants.allocations and VERBOSE or INFORMATIONAL
  local list = { { name = RUNTIME, keywords = keywords, level = level } }
  for _, name in ipairs({ MARKERS[1], MARKERS[2], table.unpack(wants.providers) }) do
    if name == RUNTIME then
      list[1].keywords = COMMON_KEYWORDS
    else
      table.insert(list, { name = name, keywords = ALL_KEYWORDS, level = VERBOSE })
    end
  end
  return list
end

---@param text string ASCII
---@return string
local function utf16(text)
  return string.pack("<I4", #text + 1) .. (text .. "\0"):gsub(".", "%0\0")
end

---@param pid integer
---@param inner_id integer
---@return string folder as this process reaches it
---@return string name
local function socket_of(pid, inner_id)
  local folder = (proc.variable(pid, "TMPDIR") or "/tmp"):gsub("/$", "")
  folder = ("/proc/%d/%s/%s"):format(pid, folder:find("^/") and "root" or "cwd", folder)
  local name = ("dotnet-diagnostic-%d-%d-socket"):format(inner_id, proc.start_ticks(pid) or 0)
  if not files.lstat(folder .. "/" .. name) and processes.clock_offset(pid) ~= processes.clock_offset() then
    -- In another time namespace it has another idea of when it started.
    for _, entry in ipairs(files.list(folder) or {}) do
      name = entry:find("^dotnet%-diagnostic%-" .. inner_id .. "%-%d+%-socket$") and entry or name
    end
  end
  return folder, name
end

---@param member gcm.Member
---@return gcm.File?
---@return string? why not
local function connect(member)
  local folder, name = socket_of(member.pid, member.status.inner_id)
  -- Going through a descriptor keeps the path within the length that a socket's may have.
  local opened <close> = files.open(folder)
  local path = ("%s/%s"):format(opened and opened:path() or folder, name)
  local socket, listener = sockets.connect(path, member.status.uid, member.status.gid)
  if socket and listener ~= member.pid then
    socket:close()
    return nil, ("another process has its socket %s"):format(name)
  end
  return socket, ("cannot connect to %s: %s; is DOTNET_EnableDiagnostics=0?"):format(name, listener)
end

---Runs as a task: sends a command. What follows the answer goes to `stream`, which gets nil at the end.
---@param session gcm.RecordSession
---@param member gcm.Member
---@param message {command: integer, payload: string, gives_up: fun(): boolean?}
---@param stream fun(data: string?)
---@return string? id of the tracing session
---@return string? complaint
local function request(session, member, message, stream)
  local socket, why = connect(member)
  if not socket then
    return nil, why
  end
  local header_size = string.packsize(HEADER)
  local header = string.pack(HEADER, MAGIC, header_size + #message.payload, EVENTPIPE, message.command, 0)
  socket:write(header .. message.payload)
  local answer, size, ended = "", header_size + 8, false
  session.loop:receive(socket, function(data)
    local missing = size - #answer
    answer = answer .. (data or ""):sub(1, missing)
    ended = not data
    if ended then
      socket:close()
    end
    if ended or #data > missing then
      stream(data and data:sub(missing + 1))
    end
  end)
  session:at_last(function()
    socket:close()
  end)
  session.tasks:wait(function()
    return ended or #answer == size or message.gives_up()
  end)
  local is_whole = #answer == size and answer:sub(1, #MAGIC) == MAGIC
  if is_whole and select(4, string.unpack(HEADER, answer)) == OK then
    return answer:sub(header_size + 1)
  end
  return nil, ended and "the runtime refused to trace" or "it does not answer on its diagnostics socket"
end

---@param wants gcm.Wants
---@return string payload of the command that starts a trace
local function start_payload(wants)
  local list = providers(wants)
  local parts = { string.pack("<I4I4BI4", BUFFER_MB, NETTRACE, wants.stacks and 1 or 0, #list) }
  for _, provider in ipairs(list) do
    table.insert(parts, string.pack("<i8I4", provider.keywords, provider.level))
    table.insert(parts, utf16(provider.name) .. "\0\0\0\0")
  end
  return table.concat(parts)
end

---The runtime ends a session whose connection has closed, so a kill leaves nothing on.
function dotnet.attach(session, member)
  local pid = member.pid
  local function is_ending()
    return session.is_ending
  end
  if proc.is_stopped(pid) then
    session:say(("process %d is stopped; its GC trace will begin when it is continued"):format(pid))
  end
  session.tasks:wait(function()
    local folder, name = socket_of(pid, member.status.inner_id)
    return files.lstat(folder .. "/" .. name) or is_ending()
  end, TIME_TO_START - proc.age(pid))
  local append = session.traces:add(("dotnet-%d.nettrace"):format(pid), member)
  local complete, size = false, 0
  local start = { command = COLLECT_TRACING_2, payload = start_payload(session.wants), gives_up = is_ending }
  local id, complaint = request(session, member, start, function(data)
    complete = not data
    size = size + #(data or "")
    append(data or "")
  end)
  if not id then
    return complaint
  end
  session:at_detach(function()
    local deadline = processes.now() + TIME_TO_STOP
    local function gives_up()
      return complete or proc.is_stopped(pid) or processes.now() > deadline
    end
    if not complete then
      request(session, member, { command = STOP_TRACING, payload = id, gives_up = gives_up }, function() end)
    end
    session.tasks:wait(gives_up)
  end)
  session.tasks:wait(function()
    return complete or size >= STREAM_HEADER_SIZE or is_ending()
  end)
  return nil
end

---A single-file or Native AOT program has the runtime inside it, and no library to tell it by.
function dotnet.runs(pid)
  local status = proc.status(pid)
  local folder, name = socket_of(pid, status and status.inner_id or pid)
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
