-- Takes events out of a chunk of a Flight Recorder file. All recordings of a JVM share their chunks,
-- so ours also holds what the JVM's own recording asked for: its environment, for one.
local chunks = {}

chunks.HEADER_SIZE = 68

local HEADER = ">c4I4i8i8i8i8"
local METADATA, CHECKPOINT = 0, 1
local NINE_BYTES = 9

---@class gcm.ChunkHeader
---@field size integer
---@field start integer Unix ns
---@field is_finished boolean

---@param head string?
---@return gcm.ChunkHeader?
function chunks.header(head)
  if not head or #head < chunks.HEADER_SIZE or head:sub(1, 4) ~= "FLR\0" then
    return nil
  end
  local _, _, size, _, metadata, start = string.unpack(HEADER, head)
  if metadata < chunks.HEADER_SIZE or size <= metadata then
    return nil
  end
  return { size = size, start = start, is_finished = head:byte(65) == 0 }
end

---@param data string
---@param at integer
---@return integer value
---@return integer after
local function varint(data, at)
  local value = 0
  for index = 0, NINE_BYTES - 2 do
    local byte = data:byte(at + index)
    value = value | (byte & 0x7f) << 7 * index
    if byte < 0x80 then
      return value, at + index + 1
    end
  end
  return value | data:byte(at + NINE_BYTES - 1) << 56, at + NINE_BYTES
end

---@param value integer
---@param width integer
---@return string
local function padded_varint(value, width)
  local bytes = {}
  for index = 1, width - 1 do
    bytes[index] = value >> 7 * (index - 1) & 0x7f | 0x80
  end
  bytes[width] = value >> 7 * (width - 1) & 0xff
  return string.char(table.unpack(bytes))
end

---@param data string
---@param at integer
---@param count integer
---@return integer after
local function skip(data, at, count)
  for _ = 1, count do
    at = select(2, varint(data, at))
  end
  return at
end

---Names are ASCII, so the encodings differ only in how they store a character.
---@param data string
---@param at integer
---@return string
---@return integer after
local function text(data, at)
  local encoding = data:byte(at)
  if encoding <= 1 then
    return "", at + 1
  end
  local length, from = varint(data, at + 1)
  local after = encoding == 4 and skip(data, from, length) or from + length
  return data:sub(from, after - 1), after
end

---@param data string
---@param at integer where the metadata record begins
---@return table<integer, string> names of the types, by id
local function type_names(data, at)
  local strings, names = {}, {}
  local count
  count, at = varint(data, skip(data, at, 5))
  for index = 0, count - 1 do
    strings[index], at = text(data, at)
  end
  local function number()
    local value
    value, at = varint(data, at)
    return value
  end
  local left = 1 -- Elements come parent first, and only their order matters here.
  while left > 0 do
    local element, attributes = strings[number()], {}
    for _ = 1, number() do
      local key = strings[number()]
      attributes[key] = strings[number()]
    end
    if element == "class" then
      names[tonumber(attributes.id)] = attributes.name
    end
    left = left - 1 + number()
  end
  return names
end

---A checkpoint points at the one before it, and both have moved.
---@param record string
---@param distance integer to the one before, or 0
---@param dropped_pool? integer the type of a pool to empty, if the checkpoint has only that one
---@return string
local function moved_checkpoint(record, distance, dropped_pool)
  local from = skip(record, 1, 4)
  local after = skip(record, from, 1)
  local pools, first = varint(record, after + 1)
  local rest = record:sub(after)
  if pools == 1 and varint(record, first) == dropped_pool then
    rest = record:sub(after, skip(record, first, 1) - 1) .. "\0"
  end
  local size_width = skip(record, 1, 1) - 1
  local body = record:sub(size_width + 1, from - 1) .. padded_varint(distance, after - from) .. rest
  return padded_varint(size_width + #body, size_width) .. body
end

---@param data string one chunk
---@param is_wanted fun(name: string): boolean
---@param has_pooled_strings fun(name: string): boolean whether such events may use the pool of strings
---@return string
local function filter(data, is_wanted, has_pooled_strings)
  local magic, version, size, last_checkpoint, metadata = string.unpack(HEADER, data)
  local wanted, string_type, names = {}, nil, type_names(data, metadata + 1)
  for id, name in pairs(names) do
    wanted[id] = is_wanted(name)
    string_type = name == "java.lang.String" and id or string_type
  end
  -- Each piece is a run of wanted events, a checkpoint or metadata: its first and last byte, and type.
  local pieces, seen, at, run = {}, {}, chunks.HEADER_SIZE + 1, nil
  while at <= size do
    local length, after = varint(data, at)
    local kind = varint(data, after)
    assert(length > 0 and length <= size - at + 1)
    if kind == METADATA or kind == CHECKPOINT then
      table.insert(pieces, { at, at + length - 1, kind })
      run = nil
    elseif not wanted[kind] then
      run = nil
    else
      if not run then
        run = { at }
        table.insert(pieces, run)
      end
      run[2] = at + length - 1
      seen[kind] = true
    end
    at = at + length
  end
  for kind in pairs(seen) do
    string_type = not has_pooled_strings(names[kind]) and string_type or nil
  end
  local parts, offset, moved = { "" }, chunks.HEADER_SIZE, {}
  for _, piece in ipairs(pieces) do
    local part, old = data:sub(piece[1], piece[2]), piece[1] - 1
    moved[old] = offset
    if piece[3] == CHECKPOINT then
      local distance = varint(part, skip(part, 1, 4))
      part = moved_checkpoint(part, moved[old + distance] - offset, string_type)
    end
    table.insert(parts, part)
    offset = offset + #part
  end
  local sizes = string.pack(">c4I4i8i8i8", magic, version, offset, moved[last_checkpoint], moved[metadata])
  parts[1] = sizes .. data:sub(#sizes + 1, 64) .. "\0" .. data:sub(66, chunks.HEADER_SIZE)
  return table.concat(parts)
end

---@param data string one chunk
---@param is_wanted fun(name: string): boolean
---@param has_pooled_strings fun(name: string): boolean whether such events may use the pool of strings
---@return string? chunk nil if it is damaged, and so cannot be vouched for
function chunks.filter(data, is_wanted, has_pooled_strings)
  local succeeded, filtered = pcall(filter, data, is_wanted, has_pooled_strings)
  return succeeded and filtered or nil
end

return chunks
