import test from "node:test";
import { withinBudget } from "./budget.mjs";

test("receipts are cheap", (t) => {
  const receipts = () => Array.from({ length: 1000 }, (_, order) => `order ${order}`);
  withinBudget(t, receipts, "alloc.bytes < 1MB", "pause.max < 100ms");
});
