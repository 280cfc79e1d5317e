-- Traces a running .NET process through its diagnostics socket.
-- The protocol: documentation/design-docs/ipc-protocol.md in dotnet/diagnostics.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local providers = require "gcm.record.runtimes.dotnet.providers"
local sockets = require "gcm.native.sockets"

local ipc = {}

local MAGIC, HEADER = "DOTNET_IPC_V1\0", "<c14I2BBI2"
local EVENTPIPE, STOP_TRACING, COLLECT_TRACING_2, OK = 0x02, 0x01, 0x03, 0x00
-- The runtime holds at most this much for a recorder that has fallen behind.
local BUFFER_MB, NETTRACE = 64, 1
local STREAM_HEADER_SIZE = 102 -- of the stream, which a reader needs before it can follow the rest
local LISTED_SOCKET = "(%d+) /[^\n]-(dotnet%-diagnostic%-[%d-]+socket)\n"
local TIME_TO_START, TIME_TO_STOP = 2 * 1000000000, 10 * 1000000000

---@param text string ASCII
---@return string
local function utf16(text)
  return string.pack("<I4", #text + 1) .. (text .. "\0"):gsub(".", "%0\0")
end

---@param pid integer
---@param inner_id integer
---@return string folder as this process reaches it
---@return string name
function ipc.usual_socket(pid, inner_id)
  local folder = (proc.variable(pid, "TMPDIR") or "/tmp"):gsub("/$", "")
  folder = ("/proc/%d/%s/%s"):format(pid, folder:find("^/") and "root" or "cwd", folder)
  local name = ("dotnet-diagnostic-%d-%d-socket"):format(inner_id, proc.start_ticks(pid) or 0)
  return folder, name
end

---In a namespace, a process may have another idea of when it started, which is part of the name.
---@param member gcm.Member
---@return string folder
---@return string name
local function find_socket(member)
  local pid = member.pid
  local folder, name = ipc.usual_socket(pid, member.status.inner_id)
  if files.lstat(folder .. "/" .. name) then
    return folder, name
  end
  local names = {}
  for inode, listed in (proc.read(pid, "net/unix") or ""):gmatch(LISTED_SOCKET) do
    names[("socket:[%s]"):format(inode)] = listed
  end
  return folder, proc.find_descriptor(pid, function(path)
    return names[files.read_link(path)]
  end) or name
end

---@param member gcm.Member
---@return gcm.File?
---@return string? why not
local function connect(member)
  local folder, name = find_socket(member)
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
---@param session gcm.RecordSession
---@param member gcm.Member
---@return string? complaint
function ipc.attach(session, member)
  local pid = member.pid
  local function is_ending()
    return session.is_ending
  end
  if proc.is_stopped(pid) then
    session:say(("process %d is stopped; its GC trace will begin when it is continued"):format(pid))
  end
  session.tasks:wait(function()
    local folder, name = find_socket(member)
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

return ipc
