-- Ways to make inputs that are past a limit. A case has the `words` after `gcm`, and may have a
-- shell line that will `feed` standard input.
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local inputs = { LOG = "spec/fixtures/jvmlog/jdk17-g1.log" }

function inputs.packed(content)
  return shell.run("zstd -qc " .. shell.file("content", content)).out
end

-- A zstd stream of this many MiB of the letter x.
function inputs.filling(size)
  return inputs.packed(("x"):rep(16 << 20)):rep(size // 16)
end

function inputs.patched(path, offset, bytes)
  local content = shell.read(path)
  return content:sub(1, offset) .. bytes .. content:sub(offset + #bytes + 1)
end

function inputs.script(body)
  return shell.file("test.lua", scripts.metric(body).source)
end

-- Runs a metric, `pause` by default, on a file with this content.
function inputs.file(content, metric)
  return { words = { "run", metric or "pause", shell.file("trace", content) } }
end

-- The same on a pipe with `head` and then `count` times `unit`. Each copy has its number in place
-- of the four bytes "####", after `numbering` has been applied to it.
function inputs.stream(head, unit, count, metric, numbering)
  local writer = ([[
    local before, after = %q, %q
    io.write(%q)
    for i = 1, %d do
      if not io.write(before, after and ("<I4"):pack(%s) or "", after or "") then break end
    end]]):format(unit:match("^(.-)####") or unit, unit:match("####(.*)"), head, count, numbering or "i")
  return { words = { "run", metric or "pause", "-" }, feed = "lua5.4 " .. shell.file("writer.lua", writer) }
end

-- Runs a case with `case.mib` MiB of address space, or else 400, and 10 s of CPU time for each GiB begun.
function inputs.run(case)
  local mib = case.mib or 400
  local caps = ("ulimit -v %d; ulimit -t %d; "):format(mib << 10, (mib // 1024 + 1) * 10)
  return shell.run(
    caps .. (case.feed and case.feed .. " | " or "") .. shell.command(table.unpack(case.words))
  )
end

function inputs.with(mib, case)
  case.mib = mib
  return case
end

return inputs
