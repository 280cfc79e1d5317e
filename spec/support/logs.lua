-- What happens to a log on its way to gcm. A log is a list of lines, and `random(n)` gives 1 to n.
local json = require "dkjson"
local shell = require "spec.support.shell"

local logs = {}

function logs.lines_of(text)
  local lines = {}
  for line in text:gsub("[^\n]$", "%0\n"):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

function logs.text_of(lines)
  return #lines > 0 and table.concat(lines, "\n") .. "\n" or ""
end

local function map(lines, change)
  local changed = {}
  for index, line in ipairs(lines) do
    changed[index] = change(line, index)
  end
  return changed
end

function logs.slice(lines, from, to)
  return table.move(lines, from, to, 1, {})
end

function logs.join(first, second)
  return table.move(second, 1, #second, #first + 1, logs.slice(first, 1, #first))
end

function logs.reversed(lines)
  return map(lines, function(_, index)
    return lines[#lines + 1 - index]
  end)
end

local function quoted(line)
  return (json.encode(line):gsub(">", "\\u003e"))
end

local function cell(line, delimiter)
  return line:find('[\n"' .. delimiter .. "]") and '"' .. line:gsub('"', '""') .. '"' or line
end

local function each(format, change, separator)
  return function(lines)
    return table.concat(
      map(lines, function(line, index)
        return (format:gsub("[NX]", { N = index, X = change(line) }))
      end),
      separator or "\n"
    )
  end
end

local function around(before, inside, after)
  return function(lines)
    return before .. inside(lines) .. after
  end
end

local function docker(line)
  return quoted(('{"log":%s,"stream":"stdout"}'):format(quoted(line .. "\n")))
end

local function with_commas(line)
  return cell(line, ",")
end

local function with_semicolons(line)
  return cell(line, ";")
end

-- Each gives the text of a file.
logs.exports = {
  ["JSON lines"] = around("", each('{"time":"2024-05-01T12:00:00Z","message":X,"n":N}', quoted), "\n"),
  ["JSON on one line"] = around('{"events":[', each('{"id":"eN","message":X}', quoted, ","), "]}"),
  ["indented JSON"] = around(
    "[\n",
    each('  {\n    "text": X,\n    "host": "a"\n  }', quoted, ",\n"),
    "\n]\n"
  ),
  ["Loki's pairs"] = around('{"values":[', each('["171456480000000000N",X]', quoted, ","), "]}\n"),
  ["JSON inside JSON"] = around('{"events":[', each('{"message":X}', docker, ",\n"), "]}\n"),
  ["CSV"] = around(
    "@timestamp,@message,host\r\n",
    each("2024-05-01 12:00:00.000,X,a", with_commas, "\r\n"),
    "\r\n"
  ),
  ["CSV with semicolons"] = around("\xef\xbb\xbfRow;Message\n", each("N;X", with_semicolons), "\n"),
}

local PACKERS = { "", "gzip", "zstd -q --rm", "xz", "bzip2", "zip" }

local function pack(directory, name, packer)
  local line = packer == "zip" and "zip -qm %s.zip %s" or packer .. " %s"
  assert(packer == "" or shell.run(("cd %s && " .. line):format(directory, name, name)).status == 0)
end

-- Writes texts, oldest first, as logrotate would name and pack them. Returns the newest one's path.
function logs.rotate(texts, random)
  local directory = shell.directory()
  for index = 1, #texts - 1 do
    local name = "gc.log." .. #texts - index
    shell.write(directory .. "/" .. name, texts[index])
    shell.run(("touch -d @%d %s/%s"):format(1700000000 + index, directory, name))
    pack(directory, name, PACKERS[random(#PACKERS)])
  end
  return shell.write(directory .. "/gc.log", texts[#texts])
end

-- Each packs a directory into the file that is named first.
logs.archivers = {
  ["logs.tar"] = "tar cf",
  ["logs.tar.gz"] = "tar czf",
  ["logs.tar.xz"] = "tar cJf",
  ["logs.zip"] = "zip -qr",
  ["stored.zip"] = "zip -qr0",
}

function logs.archive(directory, name)
  local path = shell.directory() .. "/" .. name
  local parent, own = directory:match("^(.*)/(.-)$")
  assert(shell.run(("cd %s && %s %s %s"):format(parent, logs.archivers[name], path, own)).status == 0)
  return path
end

return logs
