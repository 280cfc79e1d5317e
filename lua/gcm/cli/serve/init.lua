-- `gcm serve`: the line protocol of the test frameworks' plugins. docs/reference/embedding.md has it.
local Test = require "gcm.cli.serve.test"

local VERSION = "1"
local ESCAPES = { ["\t"] = "\\t", ["\n"] = "\\n", ["\r"] = "\\r", ["\\"] = "\\\\" }
local UNESCAPES = { t = "\t", n = "\n", r = "\r", ["\\"] = "\\" }

---@param line string
---@return string verb
---@return gcm.RequestFields
local function parse(line)
  local verb, rest = line:match("^([^\t]*)(.*)$")
  local fields = {}
  for word in rest:gmatch("\t([^\t]+)") do
    local name, value = word:match("^([^=]*)=?(.*)$")
    fields[name] = fields[name] or {}
    table.insert(fields[name], (value:gsub("\\(.)", UNESCAPES)))
  end
  return verb, fields
end

---@param outcome "ok"|"fail"
---@param text? string
local function reply(outcome, text)
  io.stdout:write(outcome, "\t", (text or ""):gsub("[\t\n\r\\]", ESCAPES), "\n")
  io.stdout:flush()
end

---@type gcm.ServedTest?
local test

---@return gcm.ServedTest
local function open_test()
  return test or error("no test is open; send `open` first", 0)
end

---Each returns the text of its reply, and raises that of a failure.
---@type table<string, fun(fields: gcm.RequestFields): string?>
local REQUESTS = {}

function REQUESTS.open(fields)
  local _ <close> = test
  test = nil
  if not fields.protocol or fields.protocol[1] ~= VERSION then
    error(("this gcm speaks protocol=%s; install the plugin that came with it"):format(VERSION), 0)
  end
  test = Test.open(fields)
  return table.concat(test.wanted, " ")
end

function REQUESTS.begin(fields)
  open_test():begin(fields)
end

function REQUESTS.event(fields)
  open_test():open_region():add_event(fields)
end

REQUESTS["end"] = function(fields)
  open_test():stop(fields)
end

function REQUESTS.close(fields)
  local closing <close> = open_test()
  test = nil
  return closing:verdict(fields)
end

local function serve()
  -- An event gets no reply, so what is wrong with one is the reply to the next request.
  local delayed
  for line in io.stdin:lines() do
    local verb, fields = parse(line)
    local done, text = pcall(function()
      local request = REQUESTS[verb] or error(("there is no request `%s`"):format(verb), 0)
      return request(fields)
    end)
    if verb == "event" then
      delayed = delayed or (not done and text)
    else
      reply(done and not delayed and "ok" or "fail", delayed or text)
      delayed = nil
    end
  end
end

---@type gcm.Command
return {
  examples = { "gcm serve    # started by the plugins for pytest and JUnit, not by hand" },
  define = function(parser)
    parser:usage("Usage: gcm serve < REQUESTS > REPLIES")
  end,
  run = serve,
}
