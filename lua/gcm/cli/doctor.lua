local Output = require "gcm.cli.output"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local json = require "gcm.json"
local text = require "gcm.util.text"

---Findings that say the same share a paragraph.
---@param page gcm.Page
---@param title string
---@param findings gcm.Ability[]
---@param separator string
local function write_findings(page, title, findings, separator)
  local groups, by_detail = {}, {}
  for _, finding in ipairs(findings) do
    local key = finding.detail or ""
    if not by_detail[key] then
      by_detail[key] = { first = finding, names = {} }
      table.insert(groups, key == "" and 1 or #groups + 1, by_detail[key])
    end
    table.insert(by_detail[key].names, text.printable(finding.name))
  end
  page:line()
  page:line(page:styled("title", title))
  for _, group in ipairs(groups) do
    local first = group.first
    local verdict = first.available and "available" or "unavailable"
    local detail = first.detail and ": " .. text.printable(first.detail) or ""
    page:paragraph(verdict .. detail, "  ", first.available and "good" or "warning")
    page:paragraph(table.concat(group.names, separator), "    ")
  end
end

---@param page gcm.Page
---@param report table
local function write_report(page, report)
  page:line(page:styled("title", "Machine"))
  page:grid({ { left = true }, { left = true } }, {
    { "kernel", text.printable(report.kernel or "unknown") },
    { "hardware PMU", report.pmus[1] and text.printable(table.concat(report.pmus, ", ")) or "none" },
    { "perf_event_paranoid", tostring(report.perf_event_paranoid or "absent") },
    { "privileged", report.privileged and "yes" or "no" },
  }, "  ")
  write_findings(page, "Counters", report.counters, ", ")
  write_findings(page, "Recording", report.tracing, "; ")
end

---@type gcm.Command
return {
  examples = { "gcm doctor", "gcm doctor instructions r01c2 sched:sched_switch" },
  define = function(parser)
    parser:usage("Usage: gcm doctor [COUNTER]... [FLAG]...")
    parser
      :argument("counters", "Try only these, and exit with 3 if one is unavailable.")
      :args("*")
      :argname("COUNTER")
    flags.define_text_or_json(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local output <close> = Output.open()
    local report, page = engines.ask(engine, "doctor", args.counters), output:page()
    if args.format == "json" then
      page.write(json.encode(report, { name = -1 }) .. "\n")
    else
      write_report(page, report)
    end
    output:commit()
    -- Only a counter that was asked for by name makes the command fail.
    for _, counter in ipairs(report.counters) do
      if args.counters[1] and not counter.available then
        return console.BAD_INPUT
      end
    end
  end,
}
