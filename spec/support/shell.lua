-- Runs the built command and other programs as a user would.
local json = require "dkjson"

local shell = {}

shell.build = os.getenv("GCM_BUILD") or "build"
shell.binary = shell.build .. "/gcm"

function shell.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

function shell.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function shell.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

-- Runs a shell line; returns {status, out, err}.
function shell.run(line)
  local errors = os.tmpname()
  local pipe = assert(io.popen(("unset LD_PRELOAD; (%s\n) </dev/null 2>%s"):format(line, errors)))
  local out = pipe:read("a")
  local _, how, status = pipe:close()
  local err = shell.read(errors)
  os.remove(errors)
  return { status = how == "signal" and 128 + status or status, out = out, err = err }
end

-- The shell line that runs gcm with these arguments.
function shell.command(...)
  local words = { shell.quote(shell.binary) }
  for _, word in ipairs({ ... }) do
    words[#words + 1] = shell.quote(word)
  end
  return table.concat(words, " ")
end

function shell.gcm(...)
  return shell.run(shell.command(...))
end

local function succeed(line)
  local ran = shell.run(line)
  assert(ran.status == 0, ("%s\nexited with %d: %s"):format(line, ran.status, ran.err))
  return ran.out
end

-- The decoded output of `gcm ... --format json`, which must succeed.
function shell.json(...)
  return assert(json.decode(succeed(shell.command(...) .. " --format json")))
end

-- The events that `gcm dump --event GLOB ...` prints.
function shell.dump(glob, ...)
  local events = {}
  for line in succeed(shell.command("dump", "--event", glob, ...)):gmatch("[^\n]+") do
    events[#events + 1] = assert(json.decode(line))
  end
  return events
end

-- Counts by name of the raw events that occur, without bookkeeping records; and the input's entry.
function shell.event_counts(...)
  local listing, counts = shell.json("events", ...), {}
  for _, event in ipairs(listing.events) do
    if event.origin == "raw" and event.count > 0 then
      counts[event.name] = event.count
    end
  end
  return counts, listing.inputs[1]
end

local scratch, made = nil, 0

-- A new empty directory, removed when the specs end.
function shell.directory()
  scratch = scratch
    or setmetatable({ path = succeed("mktemp -d"):gsub("\n", "") }, {
      __gc = function(self)
        os.execute("unset LD_PRELOAD; rm -rf " .. shell.quote(self.path))
      end,
    })
  made = made + 1
  local path = scratch.path .. "/" .. made
  succeed(("chmod 755 %s && mkdir %s"):format(shell.quote(scratch.path), shell.quote(path)))
  return path
end

-- Writes a file into a new directory and returns its path.
function shell.file(name, text)
  return shell.write(shell.directory() .. "/" .. name, text)
end

return shell
