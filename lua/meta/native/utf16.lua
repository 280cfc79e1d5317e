---@meta gcm.utf16
-- engine/bindings/common/utf16.c

---@class gcm.Utf16
---@field to_utf8 fun(little_endian: string): string
local utf16 = {}
return utf16
