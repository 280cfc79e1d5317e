---@meta gcm.native.states
-- engine/bindings/script/thread_states.c

---@class gcm.NativeStates
---@field list fun(self: any, which: table, from: integer, to: integer): gcm.ThreadState[]
---@field explain fun(self: any, tid: integer, from: integer, to: integer, stops: table[]?): gcm.Part[]
---@field keep_history fun() has no effect once the recording has started
local states = {}
return states
