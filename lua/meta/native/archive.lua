---@meta gcm.native.archive
-- engine/bindings/system/archive.c

local archive = {}

---Writes each file of a zip or tar archive to the path that `place` gives for its own. It returns
---nothing if the file is no archive.
---@param path string
---@param name string what messages call it
---@param place fun(member: string): string
---@param written integer bytes that count towards the limit on expansion already
---@return integer? written
---@return boolean? is_cut
function archive.unpack(path, name, place, written) end

return archive
