-- Modules that released scripts may require by a name that they no longer have.
---@type table<string, string>
return {
  ["gcm.jvmlog.records"] = "gcm.sources.jvmlog.records",
  ["gcm.jvmlog.timeline"] = "gcm.sources.jvmlog.timeline",
  ["gcm.kernel_text.events"] = "gcm.sources.kernel_text.events",
  ["gcm.kernel_text.payload"] = "gcm.sources.kernel_text.payload",
  ["gcm.memo"] = "gcm.util.memo",
  ["gcm.statistics"] = "gcm.util.statistics",
  ["gcm.tables"] = "gcm.util.tables",
  ["gcm.text"] = "gcm.util.text",
  ["gcm.units"] = "gcm.util.units",
  ["gcm.uniform"] = "gcm.script.uniform",
  ["gcm.why.rivals"] = "gcm.why.competitors",
}
