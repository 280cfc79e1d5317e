-- One growing file of a recording, as a single run of bytes. If its writer puts a new file in its
-- place, the offsets go on counting.
local files = require "gcm.native.files"

---@class gcm.TrackPart
---@field file gcm.File
---@field identity string
---@field first integer the offset of its first byte

---@class gcm.Track
---@field path string
---@field size integer at the last `refresh`
---@field private parts gcm.TrackPart[] oldest first
local Track = {}
Track.__index = Track

-- A file system frees only whole blocks, and merely zeroes the rest.
local BLOCK_SIZE = 64 << 10

---@param path string
---@return gcm.Track
function Track.new(path)
  return setmetatable({ path = path, size = 0, parts = {} }, Track)
end

function Track:refresh()
  local kind, identity = files.lstat(self.path)
  local last = self.parts[#self.parts]
  if last then
    self.size = last.first + last.file:size()
  end
  if kind ~= "file" or (last and last.identity == identity) then
    return
  end
  local file = files.open(self.path, "both")
  if file then
    table.insert(self.parts, { file = file, identity = identity, first = self.size })
    self.size = self.size + file:size()
  end
end

---@param from integer
---@param to integer
---@return string
function Track:read(from, to)
  local pieces = {}
  for index, part in ipairs(self.parts) do
    local following = self.parts[index + 1]
    local first, last = math.max(from, part.first), math.min(to, following and following.first or to)
    if first < last then
      table.insert(pieces, part.file:read_at(first - part.first, last - first))
    end
  end
  return pieces[2] and table.concat(pieces) or pieces[1] or ""
end

---Frees the disk space of all that lies before an offset.
---@param offset integer
---@return string? why the file system cannot
function Track:discard(offset)
  while self.parts[2] and self.parts[2].first <= offset do
    local part = table.remove(self.parts, 1)
    part.file:discard(0, part.file:size())
    part.file:close()
  end
  local part = self.parts[1]
  local size = part and (offset - part.first) // BLOCK_SIZE * BLOCK_SIZE or 0
  if size <= 0 then
    return nil
  end
  return select(2, part.file:discard(0, size))
end

function Track:close()
  for _, part in ipairs(self.parts) do
    part.file:close()
  end
end

return Track
