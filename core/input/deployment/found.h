#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/launch/read.h"
#include "input/launch/words.h"
#include "kvgauge/units.h"

/// The files with which people deploy servers. A reader says what a file starts, and judges
/// nothing. Nothing in a file is run. No sentence of a reader repeats a value, which may be a
/// secret.
namespace kvgauge::deployment {

// Beyond any of these limits a reader refuses the file, and names the limit.

inline constexpr std::size_t kLargestFile = std::size_t{16} << 20;
/// Of YAML and JSON, of a script's blocks, and of values that refer to other values.
inline constexpr int kDeepestNesting = 64;
/// The bytes that aliases, macros, variables and loops may add to one file.
inline constexpr std::size_t kLargestExpansion = std::size_t{16} << 20;
inline constexpr std::size_t kMostServersInFile = 4096;
/// A chain of files of which each includes the next.
inline constexpr int kDeepestInclusion = 8;

struct Place {
  std::string file;
  int line = 0;  ///< From 1. 0 stands for the whole file.

  bool operator==(const Place&) const = default;
};

/// A file's text in UTF-8, without a byte order mark, and with "\n" at the ends of its lines.
struct LaunchFile {
  std::string name;  ///< As the user would open it. "-" is standard input; empty is pasted text.
  std::string text;
};

/// One word of a server's line.
struct Word {
  std::string text;  ///< In the notation of launch/words.h.
  /// The line to edit to change it. For a value that a variable gives, that is where it is set.
  Place place;
};

/// Something that the input does not hold. Whether memory depends on it is decided later.
struct Unknown {
  enum class Kind {
    /// It stands in the words as the reference `${name}`; a command's output has the name
    /// "(command)". A default in the file is no unknown: the reader fills it in.
    Value,
    /// A whole set of variables, such as a missing `env_file` or ConfigMap. `name` is the set's.
    Variables,
  };

  std::string name;
  Place place;
  std::string why;  ///< A whole sentence: "It comes from the Secret hub."
  Kind kind = Kind::Value;
};

/// One kind of machine on which a server may be placed.
struct Machine {
  /// One card as `--gpu` takes it, without a count: "h100", "NVIDIA-H100-80GB-HBM3". "cpu" for a
  /// machine without cards. Empty where `written` is not known to kvgauge.
  std::string card;
  std::string written;  ///< As the file names it: "g6e.xlarge", "nvidia-l4".
  Place place;
  std::optional<std::int64_t> cards;  ///< That it has, where its name says so.
  std::optional<Bytes> ram;           ///< The same.
};

/// What the file asks for. Which of a machine's cards a server sees is in its words instead, as
/// `--gpus device=1` or CUDA_VISIBLE_DEVICES=1.
struct Resources {
  /// On each node. 0 where the server is given no card; nothing where the file does not say, or
  /// says "all", in which case there is a place.
  std::optional<std::int64_t> cards;
  Place cards_place;
  std::int64_t nodes = 1;         ///< That one server spans. Replicas do not count.
  std::vector<Machine> machines;  ///< It may land on any of them. Empty where none is named.

  std::optional<Bytes> memory_limit;  ///< On each node.
  Place memory_place;
  /// The limit that it gets for lack of one in the file, unless the cluster is set up otherwise.
  std::optional<Bytes> usual_memory_limit;
  /// The size of /dev/shm: the platform's default where the file sets none, in which case the place
  /// is the container's. Nothing where it is the host's, or has no limit of its own.
  std::optional<Bytes> shared_memory;
  Place shared_memory_place;
};

/// What Docker, containerd and CRI-O give a container whose file asks for nothing else.
inline constexpr Bytes kUsualSharedMemory{std::int64_t{64} << 20};

/// An annotation or label `kvgauge/NAME`, which gives the option of that name.
struct Annotation {
  std::string name;   ///< Without the prefix: "context", "min-speed".
  std::string value;  ///< Plain text.
  Place place;
};
inline constexpr std::string_view kAnnotationPrefix = "kvgauge/";

/// A file of the input that the server sees, such as a ConfigMap's key or a here-document.
struct SeenFile {
  std::string path;  ///< As the server's words name it.
  std::string text;
  Place place;  ///< Of its first line.
};

/// A model that the file fetches for the server: `hf download ID --local-dir PATH`, a `storageUri`,
/// `ollama pull NAME`.
struct FetchedModel {
  std::string model;  ///< As MODEL takes it: "Qwen/Qwen3-8B", "ollama:qwen3:8b".
  /// As the server's words name it. Empty for a server that loads its models by name, which is then
  /// judged with each of them.
  std::string path;
  Place place;
};

/// A sentence about a place.
struct Remark {
  Place place;
  std::string text;
};

struct FoundServer {
  std::string name;  ///< By which the file knows it. May be empty.
  Place place;       ///< Where its command begins, or else its container.
  /// As they would follow `--`, with its variables. A container is the `docker run` that does the
  /// same, so that launch::read_command finds its entry point and release. A relative path starts
  /// from the folder of `place.file`, unless the words begin with `cd FOLDER &&`.
  std::vector<Word> words;
  std::vector<Unknown> unknowns;
  Resources resources;
  std::vector<Annotation> annotations;
  std::vector<SeenFile> files;
  std::vector<FetchedModel> models;
  /// What the reader took for granted, such as the branch of an `if`. Shown with the answer.
  std::vector<Remark> remarks;
  /// Why it cannot be judged, although it is a server or may be one. Its verdict is CANNOT TELL.
  std::optional<Remark> obstacle;
};

/// Servers that run at the same time on one machine, and number its cards alike: a Compose project,
/// the servers of one script or container, a llama-swap group. Containers that are each given cards
/// of their own are not together. A server may be in several.
struct Together {
  std::vector<std::size_t> servers;  ///< Indexes into `Found::servers`, in the order of starting.
  /// Only so many are loaded at once, and they may be any of them: `--models-max`.
  std::optional<std::size_t> at_most;
  Place place;  ///< Of what puts them together.
};

/// What one file starts, in the file's order.
struct Found {
  std::vector<FoundServer> servers;
  std::vector<Together> together;
  /// On what belongs to no server, such as one of an engine that kvgauge does not know.
  std::vector<Remark> remarks;
};

/// What a reader may ask of the world. The functions are never empty.
struct Context {
  std::span<const launch::Server> servers;
  /// A variable of the process that runs kvgauge, for formats that take theirs from it.
  std::function<std::optional<std::string>(const std::string& name)> variable;
  /// The file that `from` names by `path`, which starts from that one's folder unless it is
  /// absolute. Nothing where there is none. Throws InputError where it cannot be read.
  std::function<std::optional<LaunchFile>(const LaunchFile& from, const std::string& path)> beside;
  /// What this format's `gather` kept of all the input's files. Never null; may hold nothing.
  const std::any* gathered = nullptr;
};

/// One row of the table in read.cpp.
struct Format {
  /// By name and content, cheaply and without throwing. It is asked of every file of a folder, and
  /// of text without a name. A broken file of the format is recognised, so that `read` can say what
  /// is wrong with it.
  bool (*recognises)(const LaunchFile& file) = nullptr;
  /// Throws InputError, whose text begins with `where(place)`. Finding no server is no error.
  Found (*read)(const LaunchFile& file, const Context& context) = nullptr;
  /// Called for each file of the format before any is read, to keep what others refer to, such as
  /// ConfigMaps. An InputError is dropped, since `read` meets it again. May be null.
  void (*gather)(const LaunchFile& file, std::any& gathered) = nullptr;
};

/// "deploy/chat.yaml:12", for the start of a message.
std::string where(const Place& place);

/// Adds the servers of `more`, with its groups and remarks. Refuses too many servers.
void add_found(Found more, Found& found);

launch::Words texts_of(std::span<const Word> words);

/// Whether the words start an engine's server, and not a client or another program. Throws
/// InputError as launch::read_command does.
bool starts_server(std::span<const std::string> words, std::span<const launch::Server> servers);

}  // namespace kvgauge::deployment
