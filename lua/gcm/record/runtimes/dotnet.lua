-- .NET's EventPipe: through the environment at start-up, or through the diagnostics socket.
-- The protocol: documentation/design-docs/ipc-protocol.md in dotnet/diagnostics.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"

local dotnet = { title = ".NET" }

local RUNTIME = "Microsoft-Windows-DotNETRuntime"
local MARKERS = { "BenchmarkDotNet.EngineEventSource", "Microsoft-Xunit-Benchmark" } -- of iterations
local GC_KEYWORD, ALL_KEYWORDS = 0x1, -1
-- What can be asked of the runtime without making it do more work: loader, JIT, contention,
-- exceptions and threading.
local COMMON_KEYWORDS = 0x1c019
local INFORMATIONAL, VERBOSE = 4, 5

local MAGIC, HEADER = "DOTNET_IPC_V1\0", "<c14I2BBI2"
local EVENTPIPE, STOP_TRACING, COLLECT_TRACING_2, OK = 0x02, 0x01, 0x03, 0x00
local BUFFER_MB, NETTRACE = 256, 1
local STREAM_HEADER_SIZE = 102 -- of the stream, which a reader needs before it can follow the rest
local ANSWER_LIMIT = 10 * 1000000000

---@param wants gcm.Wants
---@return {name: string, keywords: integer, level: integer}[]
local function providers(wants)
  local list =
    { { name = RUNTIME, keywords = GC_KEYWORD, level = wants.allocations and VERBOSE or INFORMATIONAL } }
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

---@param member gcm.Member
---@return gcm.File?, string?
local function connect(member)
  local folder = (proc.variable(member.pid, "TMPDIR") or "/tmp"):gsub("/$", "")
  local name = ("dotnet-diagnostic-%d-%d-socket"):format(
    member.status.inner_id,
    proc.start_ticks(member.pid) or 0
  )
  -- Going through a descriptor keeps the path within the length that a socket's may have.
  local opened <close> = files.open(("/proc/%d/root%s"):format(member.pid, folder))
  local socket, why = files.connect(("%s/%s"):format(opened and opened:path() or folder, name))
  return socket,
    why and ("cannot connect to %s/%s: %s; is DOTNET_EnableDiagnostics=0?"):format(folder, name, why)
end

---Sends a command. What follows the answer goes to `stream`, which gets nil at the end.
---@param session gcm.RecordSession
---@param member gcm.Member
---@param command integer
---@param payload string
---@param stream fun(data: string?)
---@return string? id of the tracing session
---@return string? complaint
local function request(session, member, command, payload, stream)
  local socket, why = connect(member)
  if not socket then
    return nil, why
  end
  local header_size = string.packsize(HEADER)
  socket:write(string.pack(HEADER, MAGIC, header_size + #payload, EVENTPIPE, command, 0) .. payload)
  local answer, size, ended = "", header_size + 8, false
  session.loop:receive(socket, function(data)
    local missing = size - #answer
    answer, ended = answer .. (data or ""):sub(1, missing), not data
    if not data or #data > missing then
      stream(data and data:sub(missing + 1))
    end
  end)
  session:at_close(function()
    socket:close()
  end)
  session.loop:run_until(function()
    return ended or #answer == size
  end, ANSWER_LIMIT)
  if
    #answer == size
    and answer:sub(1, #MAGIC) == MAGIC
    and select(4, string.unpack(HEADER, answer)) == OK
  then
    return answer:sub(header_size + 1)
  end
  return nil,
    ended and "the runtime refused to trace" or "the runtime does not answer on its diagnostics socket"
end

---@param session gcm.RecordSession
---@param member gcm.Member
---@return string? complaint
function dotnet.attach(session, member)
  local list = providers(session.wants)
  local payload = string.pack("<I4I4BI4", BUFFER_MB, NETTRACE, session.wants.stacks and 1 or 0, #list)
  for _, provider in ipairs(list) do
    payload = payload
      .. string.pack("<i8I4", provider.keywords, provider.level)
      .. utf16(provider.name)
      .. "\0\0\0\0"
  end
  local complete, size = false, 0
  local id, complaint = request(session, member, COLLECT_TRACING_2, payload, function(data)
    complete = not data
    if data then
      size = size + #data
      session.directory:append(("dotnet-%d.nettrace"):format(member.pid), data)
    end
  end)
  if id then
    session.loop:run_until(function()
      return complete or size >= STREAM_HEADER_SIZE
    end, ANSWER_LIMIT)
    session:at_stop(function()
      if not complete and request(session, member, STOP_TRACING, id, function() end) then
        session.loop:run_until(function()
          return complete
        end, ANSWER_LIMIT)
      end
    end)
  end
  return complaint
end

---@param pid integer
---@return boolean
function dotnet.runs(pid)
  return proc.has_loaded(pid, "libcoreclr.so")
end

---The environment has room for one trace, and the user's own keeps it.
---@param session gcm.RecordSession
local function attach_as_they_start(session)
  local attached = {}
  table.insert(session.observers, function(member)
    local socket <close> = not attached[member] and connect(member) or nil
    if socket then
      attached[member] = true
      table.insert(session.errands, function()
        local complaint = dotnet.attach(session, member)
        session:say(
          complaint
            or (
              "attached to .NET process %d, as it has its own EventPipe settings; "
              .. "its first moments are not traced"
            ):format(member.pid)
        )
      end)
    end
  end)
end

---@param session gcm.RecordSession
function dotnet.prepare(session)
  local environment = session.environment
  if (environment.DOTNET_EnableEventPipe or environment.COMPlus_EnableEventPipe or "0") ~= "0" then
    return attach_as_they_start(session)
  end
  local list = {}
  for index, provider in ipairs(providers(session.wants)) do
    list[index] = ("%s:0x%x:%d"):format(provider.name, provider.keywords, provider.level)
  end
  local settings = {
    EnableEventPipe = "1",
    EventPipeConfig = table.concat(list, ","),
    EventPipeOutputPath = session.directory.path .. "/dotnet-{pid}.nettrace",
    EventPipeOutputStreaming = "1",
    EventPipeRundown = session.wants.stacks and "1" or "0", -- names the methods
  }
  for name, value in pairs(settings) do
    -- Every version reads the old prefix, but the new one wins.
    environment["COMPlus_" .. name], environment["DOTNET_" .. name] = value, nil
  end
  if session.wants.stacks and not environment.DOTNET_PerfMapEnabled then
    environment.COMPlus_PerfMapEnabled = environment.COMPlus_PerfMapEnabled or "3"
  end
end

return dotnet
