std = "lua54"
max_line_length = 110
exclude_files = { "build*" }
files["spec"] = { std = "+busted" }
files["**/*_spec.lua"] = { std = "+busted" }
-- Definitions for editors: signatures without bodies, and annotations that cannot be wrapped.
files["lua/meta"] = { unused = false, unused_args = false, max_line_length = false, ignore = { "241" } }
