// What the host tells each kernel. C++, CUDA, HIP and GLSL all read this file, so it holds only
// structs of 4-byte numbers, which they lay out alike.
#ifndef TAPER_KERNEL_PARAMETERS_H
#define TAPER_KERNEL_PARAMETERS_H

#ifdef __cplusplus
namespace taper::compute {
using uint = unsigned;
#endif

// Every kernel runs in groups of this many threads.
const int kThreads = 256;

// A kernel reaches its operands through slots.
const int kSlots = 8;
const int kOutput = 0;
const int kInput = 1;
const int kFault = 7;

// ScalarType's numbers.
const int kTypeByte = 0;
const int kTypeChar = 1;
const int kTypeShort = 2;
const int kTypeInt = 3;
const int kTypeLong = 4;
const int kTypeHalf = 5;
const int kTypeFloat = 6;
const int kTypeDouble = 7;
const int kTypeBool = 11;
const int kTypeBFloat16 = 15;

// Divides by a multiplication and a shift.
struct Divisor {
  int value;
  uint multiplier;
  int shift;
};

// One of a nest of loops. A slot that holds no operand may have strides too, to count coordinates.
struct Loop {
  Divisor size;
  int strides[kSlots];
};

const int kMostLoops = 8;

struct Header {
  int dtypes[kSlots];
  // Bit `slot` is set if the kernel may move four aligned elements of it at once.
  int vector_slots;
  // Two nests, each with its innermost loop first.
  int outer_loops;
  int all_loops;
  Loop loops[kMostLoops];
};

// Elementwise functions. The activations come first, and are those that a product can apply.
const int kOpIdentity = 0;
const int kOpClamp = 1;
const int kOpLeakyRelu = 2;
const int kOpHardsigmoid = 3;
const int kOpHardswish = 4;
const int kOpSigmoid = 5;
const int kOpSilu = 6;
const int kOpGelu = 7;
const int kOpGeluTanh = 8;
const int kOpTanh = 9;
const int kLastActivation = kOpTanh;
const int kOpAdd = 10;
const int kOpSubtract = 11;
const int kOpMultiply = 12;
const int kOpDivide = 13;
const int kOpMaximum = 14;
const int kOpMinimum = 15;
const int kOpEqual = 16;
const int kOpNotEqual = 17;
const int kOpLess = 18;
const int kOpLessEqual = 19;
const int kOpLogicalAnd = 20;
const int kOpLogicalOr = 21;
const int kOpLogicalXor = 22;
const int kOpWhere = 23;
const int kOpNegate = 24;
const int kOpAbs = 25;
const int kOpSign = 26;
const int kOpFloor = 27;
const int kOpCeil = 28;
const int kOpRound = 29;
const int kOpTrunc = 30;
const int kOpPower = 31;
const int kOpLerp = 32;
const int kOpReciprocal = 33;
const int kOpSqrt = 34;
const int kOpRsqrt = 35;
const int kOpErf = 36;
const int kOpExp = 37;
const int kOpExp2 = 38;
const int kOpExpm1 = 39;
const int kOpLog = 40;
const int kOpLog1p = 41;
const int kOpSin = 42;
const int kOpCos = 43;
const int kOpPrelu = 44;
const int kOpMish = 45;
const int kOpLogSigmoid = 46;
const int kOpElu = 47;
const int kOpSoftplus = 48;
const int kOpHypot = 49;
const int kOpBitwiseAnd = 50;
const int kOpBitwiseOr = 51;
const int kOpBitwiseXor = 52;
const int kOpShiftLeft = 53;
const int kOpShiftRight = 54;
// The rest divide integers.
const int kOpDivideTrunc = 55;
const int kOpDivideFloor = 56;
const int kOpFmod = 57;
const int kOpRemainder = 58;

struct Function {
  int op;
  float first;
  float second;
};

// A number of up to 64 bits, in its low and high words.
struct Words {
  uint low;
  uint high;
};

const int kMostChainInputs = 6;
const int kMostChainSteps = 16;
const int kMostChainConstants = 24;
const int kRegisters = 8;

struct ChainStep {
  Function function;
  // A byte for each of three arguments, and one for the result. Each is a register, or else
  // kRegisters plus the number of a constant.
  uint places;
};

// Input i is in slot kInput + i, and starts in register i.
struct ChainParameters {
  int count;
  int inputs;
  int steps;
  int check;
  ChainStep chain[kMostChainSteps];
  Words constants[kMostChainConstants];
};

const int kFromTensor = 0;
const int kFromConstant = 1;
const int kFromCounter = 2;  // the constant's low word, plus the offset in slot kInput

struct CopyParameters {
  int count;
  int source;
  Words constant;
};

const int kPadConstant = 0;
const int kPadReflect = 1;
const int kPadReplicate = 2;
const int kPadCircular = 3;
const int kMostPaddedDims = 6;
const int kFirstCoordinate = 2;

struct PaddedDim {
  int before;
  int size;
  int stride;
};

struct PadParameters {
  int count;
  int mode;
  Words constant;
  int dims;
  PaddedDim padded[kMostPaddedDims];
};

const int kMostIndices = 5;
const int kTable = 1;
const int kFirstIndex = 2;

struct IndexedDim {
  int least;
  int size;
  int stride;
  int check;
};

// Slot kOutput holds the list. Slot kTable holds the elements from `window_start` to `window_end`.
struct IndexParameters {
  int count;
  int scatters;
  int window_start;
  int window_end;
  int indices;
  IndexedDim indexed[kMostIndices];
};

struct CheckParameters {
  int check;
};

// A team of `lanes` threads takes each row: a step of the outer nest, as long as the inner nest.
// Its threads lie `lane_step` apart in their group.
struct Teams {
  int rows;
  int row_length;
  int lanes;
  int lane_step;
};

const int kFoldSum = 0;
const int kFoldSquares = 1;
const int kFoldProduct = 2;
const int kFoldMax = 3;
const int kFoldMin = 4;
const int kFoldLocate = 5;
const int kCenter = 2;

// Each row is cut into `parts`, whose results lie `rows` apart.
struct ReduceParameters {
  Teams teams;
  int fold;
  int has_center;
  float divisor;
  int parts;
  int part_length;
};

const int kSoftmaxPlain = 0;
const int kSoftmaxLog = 1;
const int kSoftmaxSafe = 2;

struct SoftmaxParameters {
  Teams teams;
  int kind;
};

const int kWeight = 2;
const int kScale = 3;
const int kBias = 4;

struct NormParameters {
  Teams teams;
  int centered;
  float epsilon;
  int has_weight;
  int has_bias;
};

const int kPositions = 2;
const int kFirstPoolCoordinate = 3;

struct PoolDim {
  int size;  // of the window, or 0 if it is adaptive
  int stride;
  int padding;
  int dilation;
  int inputs;
  int outputs;
  int input_stride;
};

struct PoolParameters {
  int count;
  int takes_max;
  int has_positions;
  int counts_padding;
  int divisor;
  PoolDim dims[3];
};

const int kNearest = 0;
const int kNearestExact = 1;
const int kLinear = 2;
const int kCubic = 3;

struct ResampleParameters {
  int count;
  int method;
  int align_corners;
  float step;
  int inputs;
  int input_stride;
};

const int kResidual = 5;
const int kPartials = 6;
const int kPixelY = 6;
const int kPixelX = 7;

// How the window moves along one axis.
struct WindowDim {
  int inputs;
  int padding;
  int dilation;
  int input_stride;
  int weight_stride;
};

const int kStripPixels = 4;

struct Strips {
  int height;  // of the output
  int output_stride;
  int residual_stride;
};

// Each step of the outer nest is one product of [rows, depth] by [depth, columns]. The inner nest
// visits the rows, which are pixels. The depth runs over the window's rows, its columns, and then
// the channels. With more than one split, sums go to kPartials, as [split, product, row, quad].
struct ProductParameters {
  int products;
  Divisor rows;
  int columns;
  Divisor quads;  // of columns
  int depth;
  Divisor channels;
  Divisor window_width;
  WindowDim vertical;
  WindowDim horizontal;
  int channel_stride;
  int weight_channel_stride;
  int column_strides[kSlots];
  int has_scale;
  int has_bias;
  int has_residual;
  Function activation;
  Divisor row_tiles;
  Divisor column_tiles;
  Divisor splits;
  int split_depth;
  int lanes;
  Strips strips;
};

const int kQuery = 1;
const int kKey = 2;
const int kValue = 3;
const int kMask = 4;
// Keys, depth and width are each taken this many at a time.
const int kAttentionTile = 64;

struct AttentionParameters {
  int queries;
  int keys;
  int depth;
  int width;
  int row_strides[kSlots];
  int column_strides[kSlots];
  float scale;
  int is_causal;
  int has_mask;
  Divisor query_tiles;
  Divisor width_tiles;
};

#ifdef __cplusplus
}  // namespace taper::compute
#endif

#endif
