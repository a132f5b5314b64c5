// The GPU's counterparts of the CPU's kernels, whose headers give the contracts. Each adds
// commands, or throws NoKernel. None computes in float64.
#pragma once

#include <string>

#include "backends/cpu/assemble.h"
#include "backends/cpu/attention.h"
#include "backends/cpu/convolution.h"
#include "backends/cpu/indexing.h"
#include "backends/cpu/normalize.h"
#include "backends/cpu/pool.h"
#include "backends/cpu/reduce.h"
#include "backends/cpu/resample.h"
#include "core/primitive.h"

namespace taper::compute {

// Null in a build with no GPU back end, which has no encoders.
template <auto Encoder>
inline constexpr decltype(Encoder) kIfBuilt = kHasAccelerators ? Encoder : nullptr;

void copy(Commands& commands, const Operand& from, const Operand& to);
void fill(Commands& commands, const Scalar& value, const Operand& output);
void arange(Commands& commands, const Scalar& start, const Scalar& step, const Operand& output);
void concatenate(Commands& commands, Operands parts, int64_t dim, const Operand& output);
void pad(Commands& commands, const cpu::Padding& padding, const Operand& input,
         const Operand& output);
// Copies one bool, and fails with the message if it is false.
void check(Commands& commands, const std::string& message, const Operand& input,
           const Operand& output);

void run_chain(Commands& commands, const cpu::Chain& chain, Operands inputs, const Operand& output);

// An index out of range is an error, after the other elements have moved. Of the positions that
// lead to one element, a scatter writes any one.
void gather(Commands& commands, const cpu::IndexMap& map, Operands indices, const Operand& table,
            const Operand& list);
void scatter(Commands& commands, const cpu::IndexMap& map, Operands indices, const Operand& table,
             const Operand& list, cpu::Combine combine);
void look_up_rows(Commands& commands, const Operand& table, const Operand& indices,
                  const Operand& output);

void reduce(Commands& commands, const cpu::Reduction& reduction, IntArrayRef dims,
            const Operand& input, const Operand& center, const Operand& output);
void locate(Commands& commands, int64_t dim, const Operand& input, const Operand& target,
            const Operand& indices);
// Floats accumulate in float32.
void scan(Commands& commands, cpu::Fold fold, int64_t dim, const Operand& input,
          const Operand& output);
void softmax(Commands& commands, cpu::SoftmaxKind kind, int64_t dim, const Operand& input,
             const Operand& output);
void normalize_rows(Commands& commands, const cpu::RowNorm& norm, const Operand& input,
                    const Operand& weight, const Operand& bias, const Operand& output);

void pool(Commands& commands, const cpu::Pooling& pooling, const Operand& input,
          const Operand& output, const Operand& indices);
void resample(Commands& commands, const cpu::Resampling& resampling, const Operand& input,
              const Operand& output);

// A dense weight is best laid out with its channels last.
void convolve_dense(Commands& commands, const cpu::ConvolutionCall& call);
void convolve_depthwise(Commands& commands, const cpu::ConvolutionCall& call);
void multiply_batches(Commands& commands, const Operand& left, const Operand& right,
                      const Operand& output);
void attend(Commands& commands, const cpu::AttentionCall& call);

// Each device has a stream of its own, which differs from PyTorch's.
void seed_random(uint64_t seed);
void fill_uniform(Commands& commands, const Operand& output);
void fill_normal(Commands& commands, const Operand& output);

}  // namespace taper::compute
