---@meta gcm.native.parsers
-- engine/bindings/text/parsers.c

---@type table<string, gcm.SourceOptions>
local parsers = {}
return parsers
