---@meta gcm.native.scopes
-- engine/bindings/script/scopes.c. Scope 0 is the total.

---@class gcm.NativeScopes
---@field divide fun(how: {process?: boolean, iteration?: boolean, window?: integer, from?: integer, to?: integer, pids: integer[]})
---@field add_iteration fun(start: integer, duration: integer, pid: integer?, tid: integer?)
---@field include_windows fun(first: integer, last: integer)
---@field include_iterations fun(start: integer, stop: integer)
---@field sort fun(): integer, boolean how many scopes there are, and whether an add had no place
---@field key_at fun(place: integer): integer, integer?, integer?, integer?, string? id, window, iteration, pid, comm
---@field at fun(self: any, place: table)
---@field confine fun(id: integer?)
---@field current fun(): integer?, integer?
---@field starts fun(): integer, integer?
---@field has_counted fun(pid: integer): boolean
local scopes = {}
return scopes
