// GoogleTest: a budget on the bytes that a region allocates. Build it with `pkg-config gcm-alloc`.
#include <gcm.h>
#include <gtest/gtest.h>

#include <vector>

namespace {

constexpr int ORDERS = 1000;

// Measures one filling of a vector, and says whether it is within the budget.
testing::AssertionResult fills_within(const char *budget, bool reserves) {
  gcm *engine = gcm_new(nullptr);
  gcm_load(engine, "alloc");
  gcm_begin(engine);
  std::vector<int64_t> cents;
  if (reserves)
    cents.reserve(ORDERS);
  for (int order = 0; order < ORDERS; order++)
    cents.push_back(order);
  gcm_end(engine, static_cast<int64_t>(cents.size()));

  gcm_result *result = nullptr;
  bool holds = gcm_finish(engine, &result) == GCM_OK && gcm_check(result, budget) == GCM_OK;
  testing::AssertionResult outcome = testing::AssertionResult(holds) << gcm_error(engine);
  gcm_free(engine);
  return outcome;
}

TEST(Orders, AReservedVectorAllocatesEightBytesForEach) {
  EXPECT_TRUE(fills_within("alloc.bytes/op == 8", true));
}

TEST(Orders, AGrowingVectorBreaksTheBudget) {
  EXPECT_FALSE(fills_within("alloc.bytes/op <= 8", false));
  EXPECT_TRUE(fills_within("alloc.bytes/op < 32", false));
}

} // namespace
