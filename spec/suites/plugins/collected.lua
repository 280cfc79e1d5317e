return require("gcm").metric("own", "A user's metric", function(m)
  m:sum("collected", "count"):observe("gc.collection", 1)
end)
