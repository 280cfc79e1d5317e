local gcm = require "gcm"
local json = require "dkjson"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local HOSTILE = '</x>&"\1|*a* @all [l](http://x) # SKIP\nok 9'
local events = {}
for i = 1, 3 do
  table.insert(events, scripts.pause(i * 1000, i * 100, { reason = HOSTILE }))
  table.insert(
    events,
    { event = "iteration", start = i * 1000, duration = 500, name = "parse json", ops = 10 }
  )
end
local budgets = { "pause.max < 1ms", "pause.max < 200ns", "memory.virtual.peak < 1GB" }
local result = assert(
  gcm.run({ "pause", "duration", "memory" }, gcm.events(events), { budget = budgets, by = "iteration" })
)

local function read_with(command, format)
  return shell.run(command .. " " .. shell.file("result", result:write(format)))
end

describe("JUnit XML", function()
  it("is well formed, with a case per budget", function()
    local query =
      "concat(count(//testcase), count(//failure), count(//error), //testsuite/@failures, ' ', //failure)"
    local ran = read_with("xmllint --xpath " .. shell.quote(query), "junit")
    assert.matches('^3111 over budget: pause.max is 300 ns.*</x>&"', ran.out)
  end)
end)

describe("TAP", function()
  it("is read by prove", function()
    local ran = read_with("prove --exec cat", "tap")
    assert.matches("Tests: 3 Failed: 2", ran.out)
    assert.not_matches("Parse errors", ran.out)
  end)
end)

describe("Markdown", function()
  it("renders a table of budgets, and a trace's text as text", function()
    local html = read_with("cmark-gfm --unsafe -e table -e autolink", "markdown").out:gsub("<!%-%- %-%->", "")
    assert.matches("<td>pause.max &lt; 200ns</td>\n<td>FAILED</td>", html, 1, true)
    assert.matches(
      "<td>&lt;/x&gt;&amp;&quot;\\x01|*a* @all [l](http://x) # SKIP\\x0aok 9</td>",
      html,
      1,
      true
    )
  end)
end)

describe("github-action-benchmark's JSON", function()
  it("has the median of each value, and none that is missing", function()
    local points = {}
    for _, point in ipairs(json.decode(result:write("github-benchmark"))) do
      points[point.name] = point
    end
    assert.same(
      { name = "pause.total", unit = "ns", value = 200, range = "100 .. 300", extra = "median of 3" },
      points["pause.total"]
    )
    assert.is_nil(points["memory.virtual.peak"])
  end)
end)

describe("Go's benchmark text", function()
  it("has a line per iteration, of a name, a count and pairs of value and unit", function()
    local written = result:write("go-benchmark")
    assert.equal(3, select(2, written:gsub("\nBenchmarkParse_json\t10\t", "")))
    assert.matches("\t300 pause.total%-ns\t.*\t50.0 ns/op\n", written)
    assert.matches("\nUnit ns/op better=lower\n", written)
  end)
end)
