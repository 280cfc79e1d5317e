---@meta gcm.native.gzip
-- engine/bindings/script/gzip.c

---@class gcm.NativeGzip
---@field compress fun(bytes: string): string
local gzip = {}
return gzip
