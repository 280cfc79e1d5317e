local Output = require "gcm.cli.output"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local json = require "gcm.json"
local text = require "gcm.util.text"

local COLUMNS = { { left = true }, { left = true }, { left = true, style = "faint" } }

---@param ... any
---@return string[]
local function row(...)
  local cells = table.pack(...)
  for i = 1, cells.n do
    cells[i] = text.printable(cells[i] == nil and "" or tostring(cells[i]))
  end
  return cells
end

---@param page gcm.Page
---@param metric table
local function describe(page, metric)
  page:line(page:styled("title", text.printable(metric.name)) .. ": " .. text.printable(metric.description))
  page:line("  reads " .. text.printable(table.concat(metric.events, ", ")))
  local rows = {}
  for i, instrument in ipairs(metric.instruments) do
    rows[i] = row(
      instrument.name,
      instrument.kind .. (instrument.unit and ", " .. instrument.unit or ""),
      instrument.help
    )
  end
  for _, param in ipairs(metric.params) do
    table.insert(rows, row("--set " .. param.name, ("default %s"):format(param.default), param.help))
  end
  page:grid(COLUMNS, rows, "  ")
end

---@type gcm.Command
return {
  examples = { "gcm list", "gcm list pause my-metric.lua" },
  define = function(parser)
    parser:usage("Usage: gcm list [METRIC]... [FLAG]...")
    parser:argument("metrics", "Show the values and parameters of these."):args("*"):argname("METRIC")
    flags.define_text_or_json(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local output <close> = Output.open()
    local metrics, page = engines.ask(engine, "describe", args.metrics), output:page()
    if args.format == "json" then
      page.write(json.encode(metrics, { name = -1 }) .. "\n")
    elseif args.metrics[1] then
      for i, metric in ipairs(metrics) do
        page.write(i > 1 and "\n" or "")
        describe(page, metric)
      end
    else
      local rows = {}
      for i, metric in ipairs(metrics) do
        rows[i] = row(metric.name, metric.description, not metric.shipped and "(on GCM_PATH)" or nil)
      end
      page:grid(COLUMNS, rows, "")
    end
    output:commit()
  end,
}
