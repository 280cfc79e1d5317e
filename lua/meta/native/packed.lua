---@meta gcm.native.packed
-- engine/bindings/script/packed.c

---@class gcm.NativePacked
---@field new fun(): any[] a userdata that can only be read, with [], # and ipairs
---@field view fun(list: any[], amend: fun(item: any, index: integer): any): any[]
---@field append_each fun(lists: table<any, any[]>, values: table) each list gets the value with its key
---@field append fun(list: any[], value: any)
local packed = {}
return packed
