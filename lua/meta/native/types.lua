---@meta gcm.native.types
-- engine/bindings/script/types.c

---@alias gcm.FieldInfo {name: string, unit: string, absent?: boolean}

---@class gcm.NativeTypes
---@field declare fun(name: string, declaration: {fields: string[], exclusive?: boolean, amount?: boolean, raw?: boolean})
---@field fields fun(name: string): table<string, gcm.FieldInfo>, gcm.FieldInfo[]
---@field unit fun(name: string, field: string): string?
---@field status fun(name: string): boolean?, boolean, integer, "raw"|"uniform"|"auxiliary" supplied, wanted, count, origin
---@field matching fun(glob: string): string[]
---@field supply fun(name: string)
---@field never_found fun(name: string): table<string, boolean> header fields and paths that were looked for in vain
---@field never_named fun(name: string): table<string, boolean> fields whose numbers turned out to have no names
local types = {}
return types
