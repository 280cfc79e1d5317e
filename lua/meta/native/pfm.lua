---@meta gcm.native.pfm
-- engine/bindings/system/pfm.c

---@class gcm.NativePfm
---@field encode fun(name: string): gcm.KernelEvent?, string?
local pfm = {}
return pfm
