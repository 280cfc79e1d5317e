---@meta gcm.native.sockets
-- engine/bindings/system/sockets.c. A call that fails returns nil and a message.

---@class gcm.NativeSockets
---@field connect fun(path: string, uid?: integer, gid?: integer): gcm.File?, integer|string and the pid that listens there; root connects as that user
---@field connect_tcp fun(host: string, port: string): gcm.File?, string?
---@field stop_sending fun(socket: gcm.File): true?, string?
local sockets = {}
return sockets
