-- The tables and stacks of a result, cut to their first rows.
local display = require "gcm.result.display"
local text = require "gcm.util.text"

local CELL_WIDTH = 80
local SHOWN_FRAMES = 4
local USUAL_ROWS, MOST_ROWS = 10, 40

---@param cell string
---@return string
local function shortened(cell)
  return text.shortened(cell, CELL_WIDTH)
end

---A stack is shown as its tags, then its innermost frames.
---@param row {frames: string[], tags: integer}
---@return string
local function stack_cell(row)
  local frames, leaves = row.frames, {}
  for i = #frames, math.max(row.tags + 1, #frames - SHOWN_FRAMES + 1), -1 do
    table.insert(leaves, shortened(text.printable(frames[i])))
  end
  if #frames - row.tags > SHOWN_FRAMES then
    table.insert(leaves, "…")
  end
  local tags = text.printable(table.concat(frames, " ", 1, row.tags))
  return tags .. (tags ~= "" and leaves[1] and ": " or "") .. table.concat(leaves, " < ")
end

---Columns that are empty in the rows shown, or hold records, are left to the other formats.
---@param declaration gcm.Declaration
---@param rows table[]
---@param shown integer
---@return gcm.Column[]
---@return gcm.GridColumn[]
local function columns_worth_showing(declaration, rows, shown)
  local columns, layout = {}, {}
  for _, column in ipairs(display.columns(declaration, rows)) do
    local sample
    for i = shown, 1, -1 do
      if rows[i][column.name] ~= nil then
        sample = rows[i][column.name]
      end
    end
    local is_record = type(sample) == "table" and #sample == 0 and declaration.kind ~= "stacks"
    if sample ~= nil and not is_record and not (declaration.kind ~= "table" and column.name == "p999") then
      table.insert(columns, column)
      table.insert(layout, { heading = text.printable(column.name), left = type(sample) ~= "number" })
    end
  end
  return columns, layout
end

---@param page gcm.Page
---@param result gcm.Result
---@param declaration gcm.Declaration
---@param limit? integer
return function(page, result, declaration, limit)
  local rows = result.results[1].tables[declaration.name]
  local count = display.row_count(result.results[1], declaration.name)
  local wanted = declaration.tree and MOST_ROWS or declaration.top or USUAL_ROWS
  local shown = math.min(#rows, limit or math.min(wanted, MOST_ROWS))
  local columns, layout = columns_worth_showing(declaration, rows, shown)
  local cells = {}
  for i = 1, shown do
    cells[i] = {}
    for j, column in ipairs(columns) do
      cells[i][j] = declaration.kind == "stacks" and column.name == "frames" and stack_cell(rows[i])
        or shortened(display.cell_in(result, rows[i][column.name], column.unit))
    end
  end
  local has_values = declaration.kind ~= "table" and declaration.kind ~= "stacks"
  local help = not has_values and declaration.help
  local keys = {}
  for i, key in ipairs(declaration.by or {}) do
    keys[i] = key.name
  end
  local title = declaration.name .. (keys[1] and " by " .. table.concat(keys, ", ") or "")
  page:line()
  page:line(
    "  " .. text.printable(title) .. (help and page:styled("faint", ": " .. text.printable(help)) or "")
  )
  page:grid(layout, cells, "    ")
  if shown < count then
    page:line(
      page:styled("faint", ("    and %s (--rows shows more)"):format(text.counted(count - shown, "more row")))
    )
  end
end
