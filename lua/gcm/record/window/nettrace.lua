-- Cuts .NET's trace between its blocks (formats 4 and 5). A piece needs all earlier metadata, and the
-- latest stacks. The format: src/TraceEvent/EventPipe/ in microsoft/perfview.
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local nettrace = { MAGIC = "Nettrace\20\0\0\0!FastSerialization.1" }

local PREAMBLE_SIZE = 102 -- the magic and the object that describes the trace
local START_OFFSET = 53 -- of the date and the ticks at which it starts
local LONGEST_HEADER = 96
local BEGIN_OBJECT, END_OBJECT, NULL_OBJECT = 5, 6, 1
local OBJECT_START = string.pack("<BBBI4I4", BEGIN_OBJECT, BEGIN_OBJECT, NULL_OBJECT, 2, 2) -- version 2
local METADATA_HEADER_SIZE = 20
local STACKS_LIMIT = 2 << 20

---@alias gcm.NettraceBlock {name: string, content: string, ends: integer}

---@param track gcm.Track
---@param offset integer
---@return string? name nil unless a whole block starts there
---@return integer first the offset of its content
---@return integer ends
local function block_at(track, offset)
  local header = track:read(offset, math.min(track.size, offset + LONGEST_HEADER))
  local is_whole, name, size, after = pcall(string.unpack, "<s4xI4", header, #OBJECT_START + 1)
  if not is_whole then
    return nil, 0, 0
  end
  local first = (offset + after - 1 + 3) // 4 * 4
  return first + size < track.size and name or nil, first, first + size + 1
end

---A block's content starts at a multiple of four in its file.
---@param blocks {name: string, content: string}[]
---@param size integer of what precedes them
---@return string
local function write_blocks(blocks, size)
  local parts = {}
  for index, block in ipairs(blocks) do
    local header = OBJECT_START .. string.pack("<s4BI4", block.name, END_OBJECT, #block.content)
    parts[index] = header .. ("\0"):rep(-(size + #header) % 4) .. block.content .. string.char(END_OBJECT)
    size = size + #parts[index]
  end
  return table.concat(parts)
end

---An empty block, after which the next starts as far from a multiple of four as it does at `offset`.
---@param offset integer
---@return {name: string, content: string}
local function padding_for(offset)
  local size = METADATA_HEADER_SIZE + (offset - 1) % 4
  return { name = "MetadataBlock", content = string.pack("<I2", size) .. ("\0"):rep(size - 2) }
end

---On Linux the runtime's ticks are the nanoseconds of CLOCK_MONOTONIC.
---@param preamble string
---@param time integer
---@return string
local function starting_at(preamble, time)
  local milliseconds = (processes.now("unix") - processes.now() + time) // 1000000
  local date = os.date("!*t", milliseconds // 1000) --[[@as osdate]]
  local start = string.pack("<I2I2I2I2", date.year, date.month, date.wday - 1, date.day)
    .. string.pack("<I2I2I2I2i8", date.hour, date.min, date.sec, milliseconds % 1000, time)
  return preamble:sub(1, START_OFFSET) .. start .. preamble:sub(START_OFFSET + #start + 1)
end

---@type gcm.NewCutter
function nettrace.cutter(track)
  if track.size < PREAMBLE_SIZE then
    return nil
  end
  local preamble, cutter = track:read(0, PREAMBLE_SIZE), {}
  local metadata, stacks = {}, {} ---@type gcm.NettraceBlock[], gcm.NettraceBlock[]
  local stacks_size, has_ended = 0, false

  ---@param block gcm.NettraceBlock
  local function keep_stacks(block)
    table.insert(stacks, block)
    stacks_size = stacks_size + #block.content
    while stacks_size > STACKS_LIMIT do
      stacks_size = stacks_size - #table.remove(stacks, 1).content
    end
  end

  function cutter.scan(from)
    from = math.max(from, PREAMBLE_SIZE)
    local name, first, ends = block_at(track, from)
    while name do
      if name == "MetadataBlock" then
        table.insert(metadata, { name = name, content = track:read(first, ends - 1), ends = ends })
      elseif name == "StackBlock" then
        keep_stacks { name = name, content = track:read(first, ends - 1), ends = ends }
      end
      from = ends
      name, first, ends = block_at(track, from)
    end
    has_ended = track.size == from + 1 and track:read(from, track.size) == string.char(NULL_OBJECT)
    return has_ended and track.size or from
  end

  -- A sequence point at the very start tells the reader that no event before it was lost.
  function cutter.head(offset, time)
    local blocks = { { name = "SPBlock", content = string.pack("<i8I4", time, 0) } }
    for _, block in ipairs(metadata) do
      if block.ends <= offset then
        table.insert(blocks, block)
      end
    end
    -- Later stacks replace earlier ones of the same id.
    for _, block in ipairs(stacks) do
      if block.ends <= offset then
        table.insert(blocks, block)
      end
    end
    table.insert(blocks, padding_for(offset))
    return starting_at(preamble, time) .. write_blocks(blocks, #preamble)
  end

  function cutter.tail(offset)
    return has_ended and offset == track.size and "" or string.char(NULL_OBJECT)
  end
  return cutter
end

return nettrace
