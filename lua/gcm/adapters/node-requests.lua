-- The requests of Node's HTTP server, from `node --trace-event-categories node.http`.
local gcm = require "gcm"

local REQUEST = "http.server.request"

return gcm.adapter("node-requests", { emits = { "request" } }, function(a)
  -- The kernel's events would tell of the same requests again.
  if a:has("sock:sock_recv_length") then
    return
  end
  ---@type table<string, integer> starts, by process and id
  local open = {}
  ---@type table<integer, integer> by thread, the start of the request that was answered last
  local answered = {}
  a:on(REQUEST, function(e)
    local key = ("%s %s"):format(e.pid, gcm.field(e, "id"))
    local start = open[key]
    open[key] = e.ph == "b" and e.time or nil
    if start and e.ph == "e" then
      local data, duration = gcm.field(e, "data"), e.time - start
      local name = type(data) == "table" and type(data.url) == "string" and data.url:match("^[^?]*")
      local other = answered[e.tid or 0]
      answered[e.tid or 0] = start
      a:emit("request", {
        start = start,
        duration = duration,
        name = name or "request",
        interleaved = other ~= nil and other > start,
        first = other == nil,
      })
    end
  end)
  a:flush(function()
    if a:has(REQUEST) then
      a:supplies("request")
    end
  end)
end)
