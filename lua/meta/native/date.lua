---@meta gcm.native.date
-- engine/bindings/text/date.c

---@class gcm.NativeDate
---@field parse fun(text: string): integer? ISO 8601 as Unix ns; UTC without a zone
local date = {}
return date
