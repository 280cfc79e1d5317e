-- Takes the names of locals and upvalues out of a precompiled Lua 5.4 chunk, since interning them is
-- most of the time that loading takes. Unlike `luac -s`, it keeps file names and lines for messages.
-- The layout is that of Lua's ldump.c.

local HEADER_SIZE = 16 + string.packsize("jn")
local NUMBER_SIZES = { [3] = string.packsize("j"), [19] = string.packsize("n") }
local IS_STRING = { [4] = true, [20] = true }
local EMPTY_LIST = "\x80"

---@param chunk string
---@return string
return function(chunk)
  assert(chunk:sub(1, 5) == "\27LuaT", "not a chunk of Lua 5.4")
  local at, kept, kept_from = HEADER_SIZE + 1, {}, 1

  local function skip(size)
    at = at + size
  end

  local function count()
    local value = 0
    repeat
      local byte = chunk:byte(at)
      at, value = at + 1, value << 7 | byte & 0x7f
    until byte >= 0x80
    return value
  end

  local function skip_string()
    skip(math.max(count() - 1, 0))
  end

  local function skip_list(...)
    for _ = 1, count() do
      for _, skip_part in ipairs { ... } do
        skip_part()
      end
    end
  end

  local function skip_constant()
    local kind = chunk:byte(at)
    skip(1 + (NUMBER_SIZES[kind] or 0))
    if IS_STRING[kind] then
      skip_string()
    end
  end

  local function walk_function()
    skip_string() -- the source
    count() -- its first line
    count() -- its last
    skip(3) -- parameters, `...` and the size of its stack
    skip(4 * count()) -- instructions
    skip_list(skip_constant)
    skip(3 * count()) -- upvalues
    skip_list(walk_function)
    skip(count()) -- lines
    skip_list(count, count) -- absolute lines
    table.insert(kept, chunk:sub(kept_from, at - 1) .. EMPTY_LIST .. EMPTY_LIST)
    skip_list(skip_string, count, count) -- locals
    skip_list(skip_string) -- names of upvalues
    kept_from = at
  end

  walk_function()
  assert(at == #chunk + 1, "the chunk has an unknown layout")
  return table.concat(kept)
end
