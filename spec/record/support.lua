-- Real programs to record, and the users to record them as. Always with --own: a spec must not
-- trace other processes.
local shell = require "spec.support.shell"

local support = {}

local NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/tmp "

function support.succeed(line)
  local ran = shell.run(line)
  assert(ran.status == 0, ("%s\nexited with %d: %s"):format(line, ran.status, ran.err))
  return ran.out, ran.err
end

support.is_root = support.succeed("id -u") == "0\n"

-- Each is {name, prefix}: the prefix runs a command as that user.
support.users = support.is_root and { { "root", "" }, { "an ordinary user", NOBODY } }
  or { { "an ordinary user", "" } }
support.ordinary = support.users[#support.users][2]

-- A new directory that every user can write to.
function support.directory()
  local path = shell.directory()
  support.succeed("chmod 777 " .. shell.quote(path))
  return path
end

-- The checkout may be closed to other users.
local shared = support.directory()
support.succeed(("cp %s spec/record/programs/* %s"):format(shell.quote(shell.binary), shared))
support.programs = shared
support.gcm = shared .. "/gcm"

-- Whether the kernel lets that user open perf events on their own processes.
function support.has_perf_events(prefix)
  local paranoid <close> = io.open("/proc/sys/kernel/perf_event_paranoid")
  return paranoid ~= nil and (support.is_root and prefix == "" or paranoid:read("n") <= 2)
end

local function find(program)
  local line = 'PATH=/usr/bin:$PATH; realpath -e "$(command -v %s)"'
  return shell.run(line:format(shell.quote(program))).out:match("[^\n]+")
end

local function find_for_everyone(program)
  local path = find(program)
  return path and shell.run(support.ordinary .. "test -f " .. shell.quote(path)).status == 0 and path
end

local RUNTIME_CONFIG = [[{"runtimeOptions": {
  "framework": {"name": "Microsoft.NETCore.App", "version": "%s"},
  "configProperties": {"System.Globalization.Invariant": true}}}]]

-- Calls the compiler itself, which is several times faster than `dotnet build`. The runtime is
-- copied, as it often lies in a home directory.
local function build_dotnet(dotnet, name)
  local home = dotnet:match("^(.*)/")
  local version = support.succeed(dotnet .. " --list-runtimes"):match(".*NETCore.App (%S+)")
  local sdk = support.succeed(dotnet .. " --list-sdks"):match("(%S+) [^\n]*\n$")
  local runtime = "shared/Microsoft.NETCore.App/" .. version
  local line =
    { "cd", home, "&& cp -rLn --parents dotnet host", runtime, shared, "; cd", shared, "&&", dotnet }
  table.insert(line, ("%s/sdk/%s/Roslyn/bincore/csc.dll -out:%s.dll %s.cs"):format(home, sdk, name, name))
  for _, library in ipairs({ "Private.CoreLib", "Runtime", "Console", "Runtime.InteropServices" }) do
    table.insert(line, ("-r:%s/System.%s.dll"):format(runtime, library))
  end
  support.succeed(table.concat(line, " "))
  shell.write(("%s/%s.runtimeconfig.json"):format(shared, name), RUNTIME_CONFIG:format(version))
  return ("%s/dotnet %s/%s.dll"):format(shared, shared, name)
end

local function capitalised(name)
  return (name:gsub("^%l", string.upper))
end

local BUILDERS = {
  jvm = function(name)
    local javac = find_for_everyone("javac")
    return javac
      and support.succeed(("%s %s/%s.java"):format(javac, shared, capitalised(name)))
      and ("%s -XX:+UseSerialGC -cp %s %s"):format(javac:gsub("c$", ""), shared, capitalised(name))
  end,
  dotnet = function(name)
    local dotnet = find(os.getenv("GCM_DOTNET") or "dotnet")
    return dotnet and build_dotnet(dotnet, capitalised(name))
  end,
  go = function(name)
    local go = find("go")
    return go
      and support.succeed(("cd %s && CGO_ENABLED=0 %s build %s.go"):format(shared, go, name))
      and shared .. "/" .. name
  end,
  node = function(name)
    local node = find_for_everyone("node")
    return node and ("%s --expose-gc %s/%s.js"):format(node, shared, name)
  end,
  cpython = function(name)
    local python = find_for_everyone("python3")
    return python and ("%s %s/%s.py"):format(python, shared, name)
  end,
}

local built = {}

-- The command line of a runtime's program; nil if the runtime is not installed. The default one takes
-- a number of collections.
function support.program(runtime, name)
  local key = runtime .. " " .. (name or "collect")
  built[key] = built[key] or BUILDERS[runtime](name or "collect")
  return built[key] or nil
end

-- A test that gets the command line, and is pending without the runtime.
function support.with_program(runtime, title, test, name)
  local busted = require "busted"
  busted.it(title, function()
    local program = support.program(runtime, name)
    if not program then
      return busted.pending("needs " .. runtime)
    end
    test(program)
  end)
end

-- Runs `gcm record --own` with these shell words; returns {status, out, err, path}.
function support.record(words, prefix, path)
  path = path or support.directory() .. "/trace.data"
  local ran =
    shell.run(("%s%s record --own -o %s %s"):format(prefix or "", support.gcm, shell.quote(path), words))
  ran.path = path
  return ran
end

-- A shell line that waits until a command succeeds.
function support.until_true(command)
  return ("n=0; until %s; do [ $((n += 1)) -gt 3000 ] && echo timed out && break; sleep 0.02; done"):format(
    command
  )
end

-- A shell line that waits until a file holds a text.
function support.wait_for(path, text)
  return ("timeout 60 sh -c 'until grep -qs \"%s\" %s; do sleep 0.05; done' || echo timed out"):format(
    text,
    path
  )
end

-- The total's values of `gcm run ...` by name, and the whole result.
function support.values(...)
  local result, values = shell.json("run", ...), {}
  for name, entry in pairs(result.results[1].values) do
    values[name] = entry.value
  end
  return values, result
end

return support
