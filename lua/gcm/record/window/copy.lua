-- An ordinary recording that starts at one of a window's checkpoints, and grows along with the window.
local files = require "gcm.native.files"

---@class gcm.WindowCopy
---@field path string
---@field start gcm.Checkpoint
---@field reached gcm.Checkpoint
---@field outputs table<string, {file: gcm.File, offset: integer}> each with how far it has read its track
---@field count integer of those
---@field private window gcm.Window
local Copy = {}
Copy.__index = Copy

local PIECE_SIZE = 256 << 10

---@param window gcm.Window
---@param path string an empty directory
---@param start gcm.Checkpoint
---@return gcm.WindowCopy
function Copy.new(window, path, start)
  local copy = { window = window, path = path, start = start, reached = start, outputs = {}, count = 0 }
  return setmetatable(copy, Copy)
end

---@private
---@param name string
---@return string? why it failed
function Copy:begin_file(name)
  local file, why = files.open(self.path .. "/" .. name, "create")
  if not file then
    return why
  end
  local cutter, offset = self.window.cutters[name], self.start.offsets[name] or 0
  local head, resumes = "", nil
  if cutter and cutter.head and offset > 0 then
    head, resumes = cutter.head(offset, self.start.time)
  end
  self.outputs[name] = { file = file, offset = resumes or offset }
  self.count = self.count + 1
  return select(2, file:write(head))
end

---@private
---@param name string
---@param to integer
---@return string? why it failed
function Copy:extend_file(name, to)
  local cutter = self.window.cutters[name]
  if not self.outputs[name] then
    -- Nothing would tell what an empty log is, so it is left out until it has a line.
    local has_content = to > (self.start.offsets[name] or 0) or (to > 0 and cutter and cutter.head)
    local why = has_content and self:begin_file(name)
    if why or not has_content then
      return why or nil
    end
  end
  local output = self.outputs[name]
  for from = output.offset, to - 1, PIECE_SIZE do
    local piece = self.window.tracks[name]:read(from, math.min(from + PIECE_SIZE, to))
    local written, why = output.file:write(piece)
    if not written then
      return why
    end
  end
  output.offset = to
  return nil
end

---Copies up to the window's newest checkpoint. Call it before each trim of the window.
---@return string? why it failed, after which the copy is of no more use
function Copy:extend()
  local newest = self.window:newest()
  for name, offset in pairs(newest.offsets) do
    local why = self:extend_file(name, offset)
    if why then
      return why
    end
  end
  self.reached = newest
  return nil
end

---Ends each file as its format requires.
---@return string? why it failed
function Copy:complete()
  for name, output in pairs(self.outputs) do
    local cutter = self.window.cutters[name]
    if cutter and cutter.tail then
      local written, why = output.file:write(cutter.tail(output.offset, self.reached.time))
      if not written then
        return why
      end
    end
  end
  return nil
end

function Copy:close()
  for _, output in pairs(self.outputs) do
    output.file:close()
  end
end

return Copy
