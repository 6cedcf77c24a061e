#pragma once

#include "engine/backend/backend.h"

// What every tuned device must do, as GoogleTest expectations.
namespace rengo::testing {

// To 1e-4, over odd channel counts, every board size, every kind of step and partial batches.
void expect_agreement_with_reference(Device& device);
// Bit for bit, whatever a position's neighbours and its place in the batch.
void expect_independence_from_batch(Device& device);
void expect_safety_under_concurrent_calls(Device& device);

}  // namespace rengo::testing
