-- Tells a Go program by the note that its linker leaves near the start of the file.
local proc = require "gcm.record.proc"

local BUILD_ID_NOTE = string.pack("I4", 4) .. "Go\0\0"

---@param path string?
---@return boolean
return function(path)
  local head = path and proc.head(path) or ""
  return head:sub(1, 4) == "\127ELF" and head:find(BUILD_ID_NOTE, 1, true) ~= nil
end
