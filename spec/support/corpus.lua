-- Traces with expected values from their format's reference tool: those in spec/fixtures/, and
-- the whole corpus when GCM_CORPUS names it.
local json = require "dkjson"
local shell = require "spec.support.shell"

local corpus = {}

-- Returns {name, path, expected} for each trace of a folder such as "perf", once per name.
function corpus.traces(folder)
  local traces, seen = {}, {}
  for _, root in ipairs({ "spec/fixtures", os.getenv("GCM_CORPUS") }) do
    local listing = shell.run(("ls -d %s/*.expected.json"):format(shell.quote(root .. "/" .. folder)))
    for file in listing.out:gmatch("[^\n]+") do
      local path = file:gsub("%.expected%.json$", "")
      local name = path:match("[^/]*$")
      if not seen[name] then
        seen[name] = true
        local packed <close> = io.open(path .. ".gz")
        traces[#traces + 1] = {
          name = name,
          path = packed and path .. ".gz" or path,
          expected = assert(json.decode(shell.read(file))),
        }
      end
    end
  end
  assert(#traces > 0, "no traces in spec/fixtures/" .. folder)
  return traces
end

return corpus
