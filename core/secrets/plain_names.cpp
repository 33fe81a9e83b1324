#include "secrets/plain_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "base/text.h"
#include "engines/engine.h"
#include "model/word_list.h"

namespace kvgauge::secrets {
namespace {

// A name says what it holds by its last word: --tool-call-parser, VLLM_CACHE_ROOT, "rope_type".

constexpr std::string_view kQuantities =
    "acc attempts batch bias blocks breadth bs bucket buckets budget bytes cap capacity "
    "checkpoints chunk cnt conservativeness context count cpus ctx decay delay depth dim ent exp "
    "experts factor fps fraction gamma gb gpu gpus group hits interval iterations k keep latency "
    "layers len length limit loads logprobs loras lr m margin mask max mb mib min ms multiplier n "
    "nnodes node nodes nsigma nt num offset overhead p parallel passes penalty port ports predict "
    "prefills prio priority probability queue range rank rate rates ratio reqs requests resident "
    "retries rounds s sample scale seconds secs seed seqs sessions share sigma size sizes slots "
    "space states step steps streams temp temperature theta thold threads threshold ticks timeout "
    "tokens topk ubatch wait watermark window workers";

constexpr std::string_view kPlaces =
    "cache certfile certs dir file folder home keyfile location path paths root tmpdir";

constexpr std::string_view kChoices =
    "act addr address algo algorithm alias arch architectures attn audio backend backup base "
    "breaker canary capture checksum ciphers cls color colors compiler connector convert cpuinfer "
    "debug decode defaults device devices domains draft dtype dynamic effort endpoint endpoints "
    "enum fast fmt format func grammar host ifname image impl implementation ip ipc lang layout "
    "level library lifecycle loader local loop map match method methods metrics middleware "
    "mirostat mmproj mode model models modules name names normalize numa ops order origins output "
    "overrides parser partition pattern patterns persistence ple plugin policy poll pooling "
    "precision prefill prefixes preset processors profile proxy publisher quant quantization "
    "reasoning reduction replace repo reuse revision role rpc runner runtime samplers sampling "
    "scaled scaling schedule scheme seq server shard similarity single slow socket split splits "
    "static strategy stream strict tags tails target targets task template tokenizer tools topic "
    "traces transport type types typical uds union unit url urls vector verbosity version video "
    "vocoder voice w warmups";

constexpr std::string_view kSettings = "args config configs hooks json kwargs labels params";

/// How the names of the variables of drivers and libraries begin. Each engine lists its own.
constexpr std::string_view kVariableFamilies =
    "AMD CUDA FLASHINFER GLOO GPU HF HIP HSA HUGGINGFACE KVGAUGE MASTER MKL MTMD NCCL NVIDIA OMP "
    "PYTORCH RAY ROCM ROCR TORCH TORCHINDUCTOR TRANSFORMERS TRITON UCX UV XDG";

constexpr std::string_view kPlainVariables =
    "ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY HOME LANG LC_ALL LD_LIBRARY_PATH LD_PRELOAD PATH "
    "PYTHONPATH TMPDIR TZ KVGAUGE_RELEASE NCCL_IB_HCA NVIDIA_DRIVER_CAPABILITIES "
    "GPU_DEVICE_ORDINAL PYTORCH_ALLOC_CONF PYTORCH_CUDA_ALLOC_CONF PYTORCH_HIP_ALLOC_CONF "
    "TORCH_CUDA_ARCH_LIST";

/// Keys of a model's config, whose last word does not tell.
constexpr std::string_view kPlainKeys =
    "attn_type_list ignore hidden_activation activation_function";

constexpr std::string_view kPlainContainerOptions =
    "-v --volume --volumes-from --tmpfs -w --workdir -p --publish --expose --network --net "
    "--add-host --dns -h --hostname --name --gpus --device --runtime --ipc --pid --uts --userns -u "
    "--user --group-add --cap-add --cap-drop --security-opt --shm-size --ulimit -m --memory "
    "--memory-swap --cpus --cpuset-cpus --cpuset-mems --restart --pull --platform --entrypoint "
    "--env-file --log-driver --stop-signal --stop-timeout --health-interval --health-retries "
    "--health-timeout --health-start-period --network-alias --cgroupns";

constexpr PlainProgram kPlainPrograms[] = {
    {"cd pushd popd source . mkdir sleep wait ulimit unset set tee tail cat ls pkill killall kill "
     "module nvidia-smi",
     "", "-p -a -n -l -s -f -e -u -x -o -eu -ex -eo -eux -euo -euxo -0 -9 -i -pm -pl"},
    {"env nohup time nice ionice stdbuf taskset chrt timeout numactl caffeinate setsid", "",
     "-u --unset -C --chdir -i -o --output -f -c -n -k -s", 1},
    {"sudo doas", "", "-u --user -g --group -D --chdir -E -H -i --preserve-env"},
    {"srun", "",
     "-A --account -c --cpus-per-task -C --constraint -D --chdir -e --error -G --gpus --gres "
     "--gpus-per-node --gpus-per-task -J --job-name --mem --mem-per-cpu --mem-per-gpu -N --nodes "
     "-n --ntasks --ntasks-per-node -o --output -p --partition -q --qos -t --time -w --nodelist "
     "-x --exclude --jobid --mpi --cpu-bind --reservation --pty",
     1},
    {"ssh", "", "-t -tt -p -i -l -L -J", 1},
    {"uv pip pip3", "pip install", "-i --index-url --extra-index-url -e -U --upgrade -r -q"},
    {"uv uvx poetry pdm pipenv hatch pixi", "",
     "--with --with-requirements -p --python --project --directory --extra --group --env-file "
     "--index --package -e --environment --from",
     1},
    {"conda mamba micromamba", "run activate", "-n --name -p --prefix --cwd", 1},
    {"apptainer singularity", "exec run", "--nv --rocm -B --bind --env-file --pwd", 1},
    {"docker podman nerdctl", "pull rm stop start logs exec", "-f -d -i -t -it", 1},
    {"hf huggingface-cli", "download", "--local-dir --include --exclude --revision --cache-dir"},

    {"printf", "%s\\n", "", 0},
    {"git", "clone", "-b --branch --depth"},
};

constexpr std::string_view kCommonVerbs =
    "auth build exec install login pull run serve start stop do done then else fi true";

/// The programs above, and the engines' clients.
const std::vector<PlainProgram>& plain_programs() {
  static const std::vector<PlainProgram> kAll = [] {
    std::vector<PlainProgram> all(std::begin(kPlainPrograms), std::end(kPlainPrograms));
    for (const Engine* engine : all_engines()) {
      const PlainValues& plain = engine->plain;
      if (!plain.client.empty())
        all.push_back({plain.client, plain.client_verbs, plain.client_options, 1});
    }
    return all;
  }();
  return kAll;
}

std::string last_word_of(std::string_view name) {
  return lower(name.substr(name.find_last_of("-_.") + 1));
}

Holds by_last_word(std::string_view name, Holds otherwise) {
  const std::string last = last_word_of(name);
  if (last.empty()) return otherwise;
  if (has_word(kSettings, last)) return Holds::Settings;
  return has_word(kPlaces, last) || has_word(kChoices, last) ? Holds::Plain : otherwise;
}

}  // namespace

Holds flag_holds(const Engine& engine, std::string_view flag) {
  if (has_word(engine.plain.verbatim_flags, flag)) return Holds::Verbatim;
  if (has_word(engine.plain.flags, flag)) return Holds::Plain;
  if (!flag.starts_with("--")) return Holds::Private;
  if (has_word(kQuantities, last_word_of(flag))) return Holds::Plain;
  return by_last_word(flag, Holds::Private);
}

Holds variable_holds(std::string_view name, std::string_view value) {
  const std::string capitals = upper(name);
  const std::string_view family = name.substr(0, name.find('_'));
  bool is_plain = has_word(kPlainVariables, capitals);
  bool is_known = has_word(kVariableFamilies, family);
  for (const Engine* engine : all_engines()) {
    is_plain = is_plain || has_word(engine->plain.variables, capitals);
    is_known = is_known || has_word(engine->variables, family);
  }
  if (is_plain) return Holds::Plain;
  if (is_known) {
    return by_last_word(name, Holds::Unknown);
  }
  const bool is_path = value.find_first_of("/~.") == 0 || value.starts_with("${HOME}");
  return is_path && has_word(kPlaces, last_word_of(name)) ? Holds::Plain : Holds::Unknown;
}

Holds key_holds(std::string_view key) {
  return has_word(kPlainKeys, key) ? Holds::Plain : by_last_word(key, Holds::Unknown);
}

Holds container_option_holds(std::string_view option, std::string_view value) {
  // A volume driver's options may hold the password of a share.
  const bool plain_mount = option == "--mount" && !contains(value, "-opt=");
  return plain_mount || has_word(kPlainContainerOptions, option) ? Holds::Plain : Holds::Unknown;
}

bool is_plain_scalar(std::string_view name, std::string_view value) {
  static const RE2 kSmallNumber(R"(|-?\d{1,2}|\d?\.\d{1,4})");
  static const LazyRE2 kQuantity{R"((?i)-?\d[\d.,:]*(?:e\d+|[kmgt]i?b?|ms|[sh])?)"};
  const std::string text(value);
  return has_word("true false on off yes no auto none all", lower(text)) ||
         RE2::FullMatch(text, kSmallNumber) ||
         (has_word(kQuantities, last_word_of(name)) && RE2::FullMatch(text, *kQuantity));
}

const PlainProgram* plain_program(std::string_view program, std::string_view verb) {
  const auto found = std::ranges::find_if(plain_programs(), [&](const PlainProgram& known) {
    return has_word(known.programs, program) &&
           (known.verbs.empty() || has_word(known.verbs, verb));
  });
  return found == plain_programs().end() ? nullptr : &*found;
}

bool is_engine_client(std::string_view program) {
  return std::ranges::any_of(
      all_engines(), [&](const Engine* engine) { return has_word(engine->plain.client, program); });
}

bool is_common_verb(std::string_view word) { return has_word(kCommonVerbs, word); }

}  // namespace kvgauge::secrets
