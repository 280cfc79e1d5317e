-- The code under test.
local report = {}

---@param lines string[]
---@return string
function report.render(lines)
  return table.concat(lines, "\n")
end

return report
