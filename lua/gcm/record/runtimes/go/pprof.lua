-- Fetches an execution trace from a Go service's net/http/pprof endpoint. The service stops tracing
-- when the connection closes, so a kill leaves nothing on. Closing only the sending half makes it
-- stop and still send the rest, which no HTTP library offers; HTTP/1.0 needs none.
local proc = require "gcm.record.proc"
local samples = require "gcm.record.samples"
local sockets = require "gcm.native.sockets"

local pprof = {}

local REQUEST = "GET %s?seconds=%d HTTP/1.0\r\nHost: %s\r\n\r\n"
local SECOND = 1000000000
local START_LIMIT, TIME_TO_BEGIN = 60 * SECOND, SECOND // 200
local MAGIC_SIZE = 16
local LONGEST_REQUEST = 24 * 3600
local ANSWER_LIMIT, LONGEST_HEAD = 5 * SECOND, 16384

---@class gcm.PprofEndpoint
---@field url string
---@field authority string
---@field host string
---@field port string
---@field path string
---@field member? gcm.Member whose it is

---@param url string with or without /debug/pprof/ and what follows it
---@return gcm.PprofEndpoint?
---@return string? why not
function pprof.parse(url)
  local authority, path = url:gsub("^http://", ""):match("^([%w_.:%[%]-]+)([%w_./%%~-]*)")
  local host, port = (authority or ""):match("^%[?(.-)%]?:(%d+)$")
  if not authority or url:find("^https:") or url:find("[@%s]") or authority:find(":$") or host == "" then
    return nil, ("--pprof takes a plain HTTP address, such as http://127.0.0.1:6060, not `%s`"):format(url)
  end
  path = path:gsub("/+$", ""):gsub("/trace$", "")
  path = (path:find("/pprof$") and path or path .. "/debug/pprof") .. "/trace"
  host = host or authority:match("^%[?(.-)%]?$")
  return { url = url, authority = authority, host = host, port = port or "80", path = path }
end

---@param head string
---@param body string what has come of it
---@return string? complaint
local function judge(head, body)
  local version = tonumber(body:match("^go 1%.(%d+) trace"))
  if not head:find("^HTTP/1%.%d 200") then
    local status = head:match("^HTTP/%S+ ([^\r\n]*)") or "what is not HTTP"
    return ("it answers %s: %s"):format(status, body:match("[^\r\n]*"):sub(1, 200))
  elseif not version then
    return "what it serves is no execution trace"
  elseif version < 22 then
    return "its trace has no clock to join on, as it was built with Go 1.21 or older"
  end
  return nil
end

---Runs as a task. A service that starts during the recording may not listen yet.
---@param session gcm.RecordSession
---@param endpoint gcm.PprofEndpoint
---@return gcm.File?
---@return string? why not
local function request_trace(session, endpoint)
  local socket, why
  session.tasks:wait(function()
    socket, why = sockets.connect_tcp(endpoint.host, endpoint.port)
    return socket or session.is_ending or not session.began or not tostring(why):find("refused")
  end, START_LIMIT)
  if not socket then
    return nil, ("cannot connect to %s: %s"):format(endpoint.authority, why)
  end
  local seconds = session.options.duration and session.options.duration // SECOND + 10 or LONGEST_REQUEST
  socket:write(REQUEST:format(endpoint.path, seconds, endpoint.authority))
  return socket
end

---@param append fun(data: string) gets the body, once that is known to be a trace
---@return fun(data: string?): string? take returns a complaint
local function new_response(append)
  local received, is_trace = "", false
  return function(data)
    if is_trace then
      return append(data or "")
    end
    received = received .. (data or "")
    local head, body = received:match("^(.-)\r\n\r\n(.*)$")
    if data and #received <= LONGEST_HEAD and not (head and #body >= MAGIC_SIZE) then
      return nil
    end
    local complaint = judge(head or received, body or "")
    is_trace = not complaint
    return complaint or append(body)
  end
end

---Runs as a task, until the trace is asked for. The service buffers its start, so an answer may be late.
---@param session gcm.RecordSession
---@param member gcm.Member
---@param endpoint gcm.PprofEndpoint
---@return string? complaint
function pprof.attach(session, member, endpoint)
  local socket, why = request_trace(session, endpoint)
  if not socket then
    return why
  end
  local take = new_response((session.traces:add(("go-%d.trace"):format(member.pid), member)))
  local has_ended = false
  local function close()
    has_ended = true
    session.loop:watch(socket, nil)
    socket:close()
  end
  session.loop:receive(socket, function(data)
    local complaint = take(data)
    if complaint then
      session.traces:lack(member, "Go", ("%s: %s"):format(endpoint.url, complaint))
    elseif not data and not session.is_ending and proc.is_alive(member.pid) then
      samples.write(session, "warning", ("process %d ended its trace early"):format(member.pid))
    end
    if complaint or not data then
      close()
    end
  end)
  session:at_detach(function()
    sockets.stop_sending(socket)
    session.tasks:wait(function()
      return has_ended
    end, ANSWER_LIMIT)
    close()
  end)
  session.tasks:wait(function()
    return has_ended or session.traces:has(member)
  end, TIME_TO_BEGIN)
  return nil
end

return pprof
