-- Folded stacks, as flame graph tools read them: "root;...;leaf VALUE", sorted.
local stacks_of = require "gcm.result.stacks"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

---@type gcm.Writer
return function(result, write, options)
  local instruments, why = stacks_of(result, options)
  if not instruments then
    return why
  end
  ---@type table<string, number>
  local values = {}
  for _, stacks in ipairs(instruments) do
    for _, row in ipairs(stacks.rows) do
      local names = { instruments[2] and stacks.declaration.name }
      for _, frame in ipairs(row.frames) do
        names[#names + 1] = text.printable(tostring(frame)):gsub(";", ":")
      end
      local line = names[1] and table.concat(names, ";") or "[no stack]"
      values[line] = (values[line] or 0) + row.value
    end
  end
  for _, line in ipairs(tables.sorted_keys(values)) do
    write(("%s %s\n"):format(line, math.tointeger(values[line]) or ("%f"):format(values[line])))
  end
end
