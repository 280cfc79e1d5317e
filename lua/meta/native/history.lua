---@meta gcm.native.history
-- engine/bindings/script/history.c

---@class gcm.NativeHistory
---@field keep_samples fun(): userdata
---@field samples fun(ring: userdata, from: integer, to: integer, tids?: table<integer, true>): gcm.Sample[], boolean
---@field thread fun(tid: integer): true?, integer?, string? its pid and name
local history = {}
return history
