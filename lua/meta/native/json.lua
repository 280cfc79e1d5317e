---@meta gcm.json
-- engine/bindings/common/json.c

local json = {}

---@type lightuserdata
json.null = nil

---One line of JSON. An empty table is a list unless its metatable has `__jsonobject`. Bytes that are
---not UTF-8 become U+FFFD.
---@param value any
---@param ranks? table<string, integer> keys come by rank (0 by default), then by name
---@return string
function json.encode(value, ranks) end

---`null` gives nil.
---@param text string
---@return any value
---@return string? why
function json.decode(text) end

return json
