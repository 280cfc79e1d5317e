-- Go. A test can be told to write an execution trace, and a service can serve one. For any other
-- program, only gctrace can be turned on from outside. That goes to standard error, and every
-- descendant inherits it, so it is turned on only where gcm can take its lines out again.
local described = require "gcm.record.runtimes.described"
local is_go_program = require "gcm.record.runtimes.go.is_program"
local proc = require "gcm.record.proc"

---@type gcm.RuntimeDriver
local go = {} ---@diagnostic disable-line: missing-fields

-- These start other programs, and may read what those write.
local DRIVERS = { "^g?make$", "^python[%d.]*$", "^pytest$", "^node$", "^perl$", "^ruby$", "^java$" }

-- `go run` and `go test` start the program through this, which keeps the compiler's GC out. An empty
-- file says that gctrace was on, as the program may be over before it is seen.
local EXEC = [[
program=$1; shift
case $program in *.test)
  HAS_CLOCK && [ -w "{traces}" ] && exec "$program" -test.trace="{traces}/go-$$.trace" "$@"
  [ -p PIPE ] && exec 2>PIPE
esac
if [ /proc/self/fd/2 -ef PIPE ]; then
  export GODEBUG="${GODEBUG:+$GODEBUG,}gctrace=1"
  touch "{traces}/gctrace" 2>/dev/null
fi
exec "$program" "$@"
]]
-- Older execution traces cannot be joined with the kernel's.
local FIRST_WITH_CLOCK = 22

function go.runs(pid)
  return is_go_program(("/proc/%d/exe"):format(pid))
end

---@param command gcm.CommandLine
---@return "toolchain"|"program"|nil
---@return integer? index of its word
local function in_sight(command)
  local first
  for index, word in ipairs(command.words) do
    if is_go_program(command:find_program(word)) then
      if ("/" .. word):find("/go$") then
        return "toolchain", index
      end
      first = first or index
    end
  end
  return first and "program", first
end

---@param command gcm.CommandLine
---@param index integer of the first Go program among its words
---@return string? why the lines might end up in output that something reads
local function hazard(command, index)
  if index == 1 then
    return nil
  elseif command.text:find("2>") or command.text:find("&>") or command.text:find("|&") then
    return "the command redirects standard error"
  end
  for _, word in ipairs(command.words) do
    for _, driver in ipairs(DRIVERS) do
      if word:match("[^/]*$"):find(driver) then
        return ("`%s` may read the standard error of what it starts"):format(word)
      end
    end
  end
  return nil
end

---@param launch gcm.Launch
---@param toolchain string the word that names `go`
---@return gcm.SpoolOpener
local function trace_what_go_starts(launch, toolchain)
  local pipe, seen = require("gcm.record.runtimes.go.filter").start(launch)
  local root = (launch.command:find_program(toolchain) or ""):gsub("/bin/go$", "")
  local version = tonumber(proc.head(root .. "/VERSION"):match("^go1%.(%d+)")) or FIRST_WITH_CLOCK
  local environment = launch.session.environment
  local saved = environment.GOENV
    or (environment.XDG_CONFIG_HOME or (environment.HOME or "") .. "/.config") .. "/go/env"
  environment.GOFLAGS = environment.GOFLAGS
    or ("\n" .. (proc.read_file(saved) or "")):match("\nGOFLAGS=([^\n]*)")
  described.apply(launch, {
    title = "Go",
    files = {
      ["go-exec"] = EXEC:gsub("[%u_]+", { PIPE = pipe, HAS_CLOCK = tostring(version >= FIRST_WITH_CLOCK) }),
    },
    environment = { GOFLAGS = { add = "'-exec=sh \"{hooks}/go-exec\"'" } },
  }, { ["go-exec"] = 'exec "$@"\n' })
  return function(spooled)
    if spooled.name ~= "gctrace" then
      return nil
    end
    seen.has_any = true
    return {}
  end
end

function go.prepare(launch)
  local session = launch.session
  if session.wants.pprof then
    return nil
  end
  local sight, index = in_sight(launch.command)
  local is_named = session.wants.runtimes ~= nil
  local why = sight == "program" and not is_named and hazard(launch.command, index --[[@as integer]])
  if why then
    session:say(("Go is not traced: %s, where Go's trace goes; `--runtime go` traces it anyway"):format(why))
  elseif sight == "toolchain" then
    return trace_what_go_starts(launch, launch.command.words[index])
  elseif sight or is_named then
    local _, seen = require("gcm.record.runtimes.go.filter").start(launch)
    seen.has_any = index == 1
    local debug = session.environment.GODEBUG or ""
    session.environment.GODEBUG = (debug == "" and "" or debug .. ",") .. "gctrace=1"
  end
  return nil
end

---The endpoint is one process's. After a restart it is that of the next.
function go.attach(session, member)
  local endpoint = session.wants.pprof
  if not endpoint then
    return "name its net/http/pprof endpoint, as in `--pprof http://127.0.0.1:6060`"
  elseif endpoint.member and session.tree.members[endpoint.member.pid] == endpoint.member then
    return ("the endpoint is taken to be that of process %d"):format(endpoint.member.pid)
  end
  endpoint.member = member
  return require("gcm.record.runtimes.go.pprof").attach(session, member, endpoint)
end

function go.why_untraced(member)
  if member.status.name == "go" then
    return nil
  elseif (proc.variable(member.pid, "GODEBUG") or ""):find("gctrace=1") then
    return "its standard error went elsewhere"
  end
  return "`--runtime go` turns on gctrace, which goes to the standard error of every Go program"
end

return go
