---@meta gcm.native.scopes
-- engine/bindings/script/scopes.c. Scope 0 is the total.

---@alias gcm.ScopeKey {id: integer, window?: integer, iteration?: integer, pid?: integer, comm?: string}

---@class gcm.NativeScopes
---@field divide fun(how: {process?: boolean, iteration?: boolean, window?: integer, from?: integer, to?: integer, pids: integer[]})
---@field add_iteration fun(iteration: table)
---@field include fun(key: {window?: integer, iteration?: integer})
---@field list fun(): gcm.ScopeKey[], boolean and whether an add had no place
---@field at fun(self: any, place: table)
---@field confine fun(id: integer?)
---@field current fun(): integer?, integer?
---@field starts fun(): integer, integer?
---@field has_counted fun(pid: integer): boolean
local scopes = {}
return scopes
