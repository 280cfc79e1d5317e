---@meta gcm.native.nearest
-- engine/bindings/common/nearest.c

---@param name string
---@param names string[]
---@return string? nearest
---@return integer distance in edits
return function(name, names) end
