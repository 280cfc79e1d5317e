-- Writes the manual page from the help of the command that is given, so that the two agree.

---@param arguments string
---@return string
local function output_of(arguments)
  local pipe <close> = assert(io.popen(arg[1] .. " " .. arguments))
  return pipe:read("a")
end

---@param text string
---@return string
local function verbatim(text)
  return ".nf\n" .. text:gsub("[\\-]", { ["\\"] = "\\e", ["-"] = "\\-" }):gsub("[^\n]+", "\\&%0") .. ".fi\n"
end

local overview = output_of("--help")
io.write(('.TH GCM 1 "" "%s" "User Commands"\n'):format(output_of("--version"):match("[^\n]*")))
io.write(".SH NAME\ngcm \\- GC, scheduler and counter metrics from traces\n")
io.write(".SH DESCRIPTION\n", verbatim(overview), ".SH COMMANDS\n")
for command in overview:match("Commands:(.-)\n\n"):gmatch("\n +(%l+)") do
  io.write(".SS gcm ", command, "\n", verbatim(output_of(command .. " --help")))
end
io.write([[
.SH ENVIRONMENT
.TP
.B GCM_PATH
Directories and files, separated by colons, with your own metrics, adapters and text sources.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where a pipe is copied when it must be read twice.
.SH SEE ALSO
The manual in share/doc/gcm, and
.BR perf (1).
]])
