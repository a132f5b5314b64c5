#include "formats/foreign.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace taper::formats {
namespace {

using namespace std::string_view_literals;

#define TAPER_EXPORT_CALL "torch.export.save(torch.export.export(model, example_inputs), path)"
constexpr const char* kExportOriginal = "save the original PyTorch model with " TAPER_EXPORT_CALL;
constexpr const char* kExportLoaded =
    "load it into its model in PyTorch, then call " TAPER_EXPORT_CALL;
constexpr const char* kExpectedPt2 = "expected a .pt2 file, from " TAPER_EXPORT_CALL;
#undef TAPER_EXPORT_CALL
constexpr const char* kUnpack = "unpack it, and give the path of the model inside";

constexpr size_t kHeadBytes = 512;

struct Verdict {
  const char* what;
  const char* advice;
};

constexpr Verdict kTorchSave{
    "a torch.save checkpoint (a state_dict or a pickled module), which holds no graph",
    kExportLoaded};
constexpr Verdict kNumpy{"a NumPy array file, not a model",
                         "arrays are inputs; give the path of a .pt2 file as the model"};

// What a format has at a fixed offset.
struct Magic {
  size_t offset;
  std::string_view bytes;
  Verdict verdict;
};

constexpr std::array kMagics{
    Magic{0, "\x93NUMPY", kNumpy},
    Magic{0, "GGUF", {"a GGUF file, for llama.cpp", kExportOriginal}},
    Magic{0, "\x89HDF", {"an HDF5 file, as Keras writes", kExpectedPt2}},
    Magic{4, "TFL3", {"a TensorFlow Lite model", kExportOriginal}},
    Magic{4, "ET1", {"an ExecuTorch program", kExportOriginal}},
    Magic{
        4,
        "PTMF",
        {"a PyTorch Mobile flatbuffer, which is not supported", "save it without _use_flatbuffer"}},
    Magic{0,
          "\x7f"
          "ELF",
          {"compiled code, such as an AOTInductor library", kExportOriginal}},
    Magic{0, "\x89PNG", {"a PNG image, not a model", kExpectedPt2}},
    Magic{0, "\xff\xd8\xff", {"a JPEG image, not a model", kExpectedPt2}},
    Magic{0, "\x1f\x8b\x08", {"a gzip file", kUnpack}},
    Magic{0,
          "\xfd"
          "7zXZ",
          {"an xz file", kUnpack}},
    Magic{0, "BZh", {"a bzip2 file", kUnpack}},
    Magic{0, "\x28\xb5\x2f\xfd", {"a Zstandard file", kUnpack}},
    Magic{257, "ustar", {"a tar archive", kUnpack}},
    Magic{0, "PK\5\6", {"an empty zip archive", kExpectedPt2}},
    // A header's length in eight bytes, then the header in JSON.
    Magic{
        4, "\0\0\0\0{"sv, {"a safetensors file, which holds weights but no graph", kExportLoaded}},
};

// How the name of some entry ends. The more particular formats come first.
struct Marker {
  std::string_view suffix;
  Verdict verdict;
};

constexpr std::array kMarkers{
    Marker{"serialized_exported_program.json",
           {"a .pt2 file in the layout of PyTorch 2.7 and older",
            "load it with torch.export.load and save it again, in PyTorch 2.9 or newer"}},
    Marker{".so", {"an AOTInductor package, which holds compiled code", kExportOriginal}},
    Marker{".pte", {"a package of ExecuTorch programs", kExportOriginal}},
    Marker{"data.pkl", kTorchSave},
    Marker{".pt2", {"a zip archive with a .pt2 file inside", kUnpack}},
    Marker{".npy", kNumpy},
    Marker{"models/model.json",
           {"a .pt2 file that has lost its entry \"archive_format\"",
            "copy, download or save it again"}},
};

[[noreturn]] void reject(const Verdict& verdict, Wanted wanted = Wanted::kModel) {
  const char* advice = verdict.advice;
  if (wanted == Wanted::kCheckpoint && advice != kUnpack) {
    advice = advice == kExportLoaded
                 ? "expected a file from torch::save; read this one with taper::load_weights"
                 : "expected a file from torch::save";
  }
  fail("it is ", verdict.what, "; ", advice);
}

bool is_pickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

// ONNX has no magic number. It starts with a small `ir_version`, then another field of ModelProto.
bool is_onnx(std::string_view head) {
  constexpr std::string_view kFieldTags = "\x12\x1a\x22\x28\x32\x3a\x42";
  return head.size() > 3 && head[0] == '\x08' && head[1] > 0 && head[1] < 32 &&
         kFieldTags.find(head[2]) != std::string_view::npos;
}

bool is_html(std::string head) {
  for (char& c : head) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return head.find("<!doctype html") != std::string::npos ||
         head.find("<html") != std::string::npos;
}

bool is_text(std::string_view head) {
  return std::ranges::all_of(
      head, [](unsigned char c) { return c >= ' ' || c == '\n' || c == '\r' || c == '\t'; });
}

}  // namespace

void reject_failed_download(const InputFile& file) {
  const std::string head = file.read_up_to(0, kHeadBytes);
  if (head.empty()) reject({"an empty file", "copy, download or save the model again"});
  if (head.starts_with("version https://git-lfs"))
    reject({"a Git LFS pointer, not the model itself", "fetch the model with `git lfs pull`"});
  if (is_html(head))
    reject({"an HTML page, not a model", "download it again from the link to the raw file"});
}

void reject_foreign_file(const InputFile& file, Wanted wanted) {
  const std::string head = file.read_up_to(0, kHeadBytes);
  for (const auto& [offset, bytes, verdict] : kMagics) {
    if (offset < head.size() && head.compare(offset, bytes.size(), bytes) == 0) {
      reject(verdict, wanted);
    }
  }
  if (is_pickle(head)) {
    reject({"a pickle, such as a torch.save checkpoint in the legacy format, which holds no graph",
            kExportLoaded},
           wanted);
  }
  if (is_onnx(head)) reject({"an ONNX model", kExportOriginal}, wanted);
  reject_failed_download(file);
  reject({is_text(head) ? "a text file, not a model" : "damaged, or in an unknown format",
          kExpectedPt2},
         wanted);
}

void reject_foreign_archive(const Archive& archive, Wanted wanted) {
  for (const auto& [suffix, verdict] : kMarkers) {
    for (const auto& [name, entry] : archive.entries()) {
      if (name.ends_with(suffix)) reject(verdict, wanted);
    }
  }
  reject({"a zip archive with no model in it", kExpectedPt2}, wanted);
}

}  // namespace taper::formats
