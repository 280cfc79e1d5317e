-- Copies what is added to somebody else's log, so that a window can keep and free it as it likes.
local files = require "gcm.native.files"

---@class gcm.Tail
---@field private path string
---@field private input gcm.File
---@field private identity string
---@field private offset integer
---@field private output gcm.File
local Tail = {}
Tail.__index = Tail

local PIECE_SIZE = 256 << 10
-- Of what the log holds at first, this much is taken.
local MOST_OF_THE_PAST = 16 << 20

---@param path string
---@param folder string where the copy goes
---@return gcm.Tail? nil unless the file is plain text
function Tail.new(path, folder)
  local input, _, identity = files.open(path), files.stat(path)
  if not input or input:read_at(0, 512):find("\0", 1, true) then
    return nil
  end
  local offset = math.max(0, input:size() - MOST_OF_THE_PAST)
  if offset > 0 then
    offset = offset + (input:read_at(offset, PIECE_SIZE):find("\n", 1, true) or 0)
  end
  local output = files.open(folder .. "/log", "create")
  local tail = { path = path, input = input, identity = identity, offset = offset, output = output }
  return output and setmetatable(tail, Tail)
end

---On a full disk, the copy waits for room.
---@private
function Tail:copy_to_end()
  if self.input:size() < self.offset then
    self.offset = 0 -- The log has been emptied in place.
  end
  local piece = self.input:read_at(self.offset, PIECE_SIZE)
  while piece ~= "" and self.output:reserve(#piece) and self.output:write(piece) do
    self.offset = self.offset + #piece
    piece = self.input:read_at(self.offset, PIECE_SIZE)
  end
end

function Tail:copy()
  local kind, identity, size = files.stat(self.path)
  self:copy_to_end()
  -- Until the program writes to a new file, it may still be writing to the old one.
  local successor = kind == "file" and identity ~= self.identity and size > 0 and files.open(self.path)
  if successor then
    self.input:close()
    self.input, self.identity, self.offset = successor, identity, 0
    self:copy_to_end()
  end
end

function Tail:__close()
  self.input:close()
  self.output:close()
end

return Tail
