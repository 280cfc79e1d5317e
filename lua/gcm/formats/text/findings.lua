-- What the metrics found, in words: the findings by rank, and then the notes.
local display = require "gcm.result.display"
local findings = require "gcm.result.findings"
local text = require "gcm.util.text"

local STYLES = { problem = "bad", note = "warning" }

---@param finding gcm.Finding
---@return string
local function heading(finding)
  local words = finding.severity == "problem" and "Problem" or "Note"
  if finding.input then
    words = words .. " in " .. finding.input
  end
  words = words .. ": " .. (finding.rule or finding.metric)
  if finding.cost and finding.cost > 0 then
    words = words .. ", which cost " .. display.cell(finding.cost, "ns")
  end
  return text.printable(words)
end

---@param page gcm.Page
---@param result gcm.Result
---@param limit integer of the findings to show
return function(page, result, limit)
  local ranked = findings.ranked(result)
  local said = {}
  for index, finding in ipairs(ranked) do
    said[finding.evidence] = true
    if index <= limit then
      page:line()
      page:paragraph(heading(finding), "", STYLES[finding.severity])
      page:paragraph(text.printable(finding.evidence), "  ", "title")
      if finding.advice then
        page:paragraph(text.printable(finding.advice), "  ")
      end
    end
  end
  if #ranked > limit then
    page:line()
    local rest = text.counted(#ranked - limit, "more finding")
    page:line(page:styled("faint", ("and %s (--rows shows more)"):format(rest)))
  end
  for _, note in ipairs(result.results[1].notes) do
    if not said[note] then
      page:line()
      page:paragraph(text.printable(note), "", not ranked[1] and "title" or nil)
    end
  end
end
