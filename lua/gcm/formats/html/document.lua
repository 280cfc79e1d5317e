-- Puts the page together: styles, scripts, and the data that they draw. Text from a trace is only ever
-- in that data, or escaped.
local json = require "gcm.json"
local markup = require "gcm.formats.markup"
local model = require "gcm.formats.html.model"
local ranked_findings = require("gcm.result.findings").ranked
local runs = require "gcm.formats.html.runs"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local thinning = require "gcm.result.thinning"
local words = require "gcm.compare.words"

local document = {}

local SCRIPTS = "basics time charts table flame lanes spans details timeline instruments findings page"
local MOST_DATA, FEWEST_ROWS = 4000000, 16

local HEAD = [[
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>%s · gcm</title>
<style>
%s</style>
<body>
<noscript>%s<p>The charts and tables need JavaScript: save this file and open it in a browser.</p></noscript>
]]

---@param name string
---@return string
local function asset(name)
  return (require("gcm.formats.html." .. name))
end

---@param page table
---@param results gcm.Result[] one for each side
---@return string
local function data_within_limit(page, results)
  local rows = thinning.ROWS
  while true do
    page.sides = {}
    for i, result in ipairs(results) do
      page.sides[i] = model(result, rows)
    end
    local data = json.encode(page):gsub("<", "\\u003c")
    if #data <= MOST_DATA or rows <= FEWEST_ROWS then
      return data
    end
    rows = rows // 2
  end
end

---@param page {title: string}
---@param results gcm.Result[]
---@param findings string[] for readers without scripts
---@param write fun(text: string)
local function write_page(page, results, findings, write)
  local paragraphs = {}
  for i, finding in ipairs(table.move(findings, 1, 20, 1, {})) do
    paragraphs[i] = "<p>" .. markup.xml(text.shortened(text.printable(finding), 1000)) .. "</p>"
  end
  write(HEAD:format(markup.xml(page.title), asset("style.css"), table.concat(paragraphs)))
  write('<script type="application/json" id="data">')
  write(data_within_limit(page, results))
  write("</script>\n")
  write("<script>\n" .. asset("chart-library"):gsub("//# sourceMappingURL=%S*", "") .. "\n</script>\n")
  write('<script>\n"use strict";\n')
  for name in SCRIPTS:gmatch("%S+") do
    write(asset(name .. ".js"))
  end
  write("</script>\n</html>\n")
end

---@param result gcm.Result
---@return string
local function title_of(result)
  local paths = {}
  for i, input in ipairs(result.inputs) do
    paths[i] = input.path
  end
  if not paths[2] then
    return text.printable(paths[1] or "gcm")
  end
  return text.printable(runs.common_folder(paths) or text.counted(#paths, "file"))
end

---@param result gcm.Result
---@param write fun(text: string)
function document.report(result, write)
  local sentences = {}
  for i, finding in ipairs(ranked_findings(result)) do
    sentences[i] = finding.evidence
  end
  tables.append(sentences, result.results[1].notes)
  write_page({ title = title_of(result) }, { result }, sentences, write)
end

---@param comparison gcm.Comparison
---@param base gcm.Result[] of several, the last is drawn
---@param new gcm.Result[]
---@param write fun(text: string)
function document.comparison(comparison, base, new, write)
  local changes, warnings, labels = {}, {}, {}
  for i, change in ipairs(comparison.changes) do
    changes[i] = { cells = words.cells(change), verdict = change.verdict, change = change.change }
  end
  for i, warning in ipairs(comparison.warnings) do
    warnings[i] = text.printable(warning)
  end
  for i, side in ipairs { { comparison.base, #base }, { comparison.new, #new } } do
    labels[i] = text.printable(side[1]) .. (side[2] > 1 and (" (one of %d results)"):format(side[2]) or "")
  end
  local conclusion = words.conclusion(comparison)
  local page = {
    title = text.printable(comparison.base .. " → " .. comparison.new),
    labels = labels,
    comparison = {
      conclusion = conclusion,
      regressions = comparison.regressions,
      changes = changes,
      warnings = warnings,
    },
  }
  write_page(page, { base[#base], new[#new] }, { conclusion }, write)
end

return document
