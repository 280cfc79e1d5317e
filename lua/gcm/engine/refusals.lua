-- Why a file is not read, from its name and its first bytes.

local OTHER_JVM = "this is a GC log of %s, which gcm does not read; it reads those of HotSpot, OpenJ9 "
  .. "and GraalVM native images"

-- A pattern that the file's head holds, and what the file then is.
local KINDS = {
  { "^PK\3\4", "this is a zip archive, which cannot be read from a pipe; save it as a file" },
  { "\0ustar[\0 ]", "this is a tar archive, which cannot be read from a pipe; save it as a file" },
  { "^7z\xbc\xaf", "this is a 7z archive; unpack it first (zip and tar are read as they are)" },
  { "^Rar!\x1a", "this is a rar archive; unpack it first (zip and tar are read as they are)" },
  {
    '^%s*{%s*"format"',
    "this is a saved result or state, not a trace; `gcm compare` and `gcm merge` take those",
  },
  { "%[memory *%]", OTHER_JVM:format("JRockit") },
  { "<GC: %-?%d+ ", OTHER_JVM:format("HP-UX's JVM (-Xverbosegc)") },
  { "<AF%[%d+%]: ", OTHER_JVM:format("IBM's JVM 1.4 or older") },
  { "<GC%(%d+%): ", OTHER_JVM:format("IBM's JVM 1.4 or older") },
  { "GC %d+: starting collection", OTHER_JVM:format("the classic JVM of IBM i") },
  { "<verbosegc version=", OTHER_JVM:format("IBM's J9 before Java 6 R26") },
  { '<af type="', OTHER_JVM:format("IBM's J9 before Java 6 R26") },
}

---@param name string
---@param head string
---@return string
return function(name, head)
  if head == "" then
    return "the file is empty; was the recorder stopped before it wrote anything?"
  elseif name:lower():find("%.etl[x.]?%a*$") or head:find("^\2\0[\1\2]\xc0", 0x49) then
    return "this is a Windows ETW trace, which gcm does not read; record with EventPipe instead: "
      .. "dotnet-trace collect --profile gc-collect -- COMMAND"
  end
  for _, kind in ipairs(KINDS) do
    if head:find(kind[1]) then
      return kind[2]
    end
  end
  return "this is no trace or GC log that gcm knows (perf.data, trace.dat, their text forms, "
    .. ".nettrace, JFR, and JVM, Go and V8 logs and traces); `gcm record -- COMMAND` makes one "
    .. "for a runtime that it knows, and a script on GCM_PATH can add a format"
end
