// GoogleTest: a budget on a recording, and a metric of one's own on the program's own events.
// c++ trace_test.cpp $(pkg-config --cflags --libs gcm gtest_main)
#include <gcm.h>
#include <gtest/gtest.h>

#include <memory>

namespace {

class Gcm : public testing::Test {
protected:
  testing::AssertionResult Ok(gcm_status status) const {
    return status == GCM_OK ? testing::AssertionSuccess()
                            : testing::AssertionFailure() << gcm_error(engine.get());
  }

  std::unique_ptr<gcm, decltype(&gcm_free)> engine{gcm_new(nullptr), gcm_free};
  gcm_result *result = nullptr;
};

TEST_F(Gcm, PausesStayWithinBudget) {
  ASSERT_TRUE(Ok(gcm_load(engine.get(), "pause")));
  ASSERT_TRUE(Ok(gcm_read(engine.get(), "examples/trace.data")));
  ASSERT_TRUE(Ok(gcm_finish(engine.get(), &result)));
  EXPECT_TRUE(Ok(gcm_check(result, "pause.max < 1s")));
}

constexpr char kEvictions[] = R"lua(
  local gcm = require "gcm"
  return gcm.metric("evictions", "What the cache threw out", function(m)
    m:histogram("evicted", "bytes"):observe("cache.evict", "size")
  end)
)lua";

TEST_F(Gcm, CountsTheProgramsOwnEvents) {
  ASSERT_TRUE(Ok(gcm_load_text(engine.get(), "evictions.lua", kEvictions)));
  for (int64_t bytes : {100, 200, 4096}) {
    gcm_item size{};
    size.name = "size";
    size.kind = GCM_KIND_INTEGER;
    size.integer = bytes;
    ASSERT_TRUE(Ok(gcm_push(engine.get(), "cache.evict", &size, 1)));
  }
  ASSERT_TRUE(Ok(gcm_finish(engine.get(), &result)));

  int64_t total = 0;
  ASSERT_TRUE(Ok(gcm_result_integer(result, 0, "evicted.total", &total)));
  EXPECT_EQ(total, 4396);
  EXPECT_EQ(gcm_check(result, "evicted.max < 1KiB"), GCM_OVER_BUDGET);
}

} // namespace
