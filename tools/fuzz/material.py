"""What the fuzzer starts from besides tests/fuzz/corpus: words and seeds out of this tree."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "tests/fuzz/corpus"
READERS = "core/input/deployment"

# The sources whose string literals hold each target's keys, flags and values.
SOURCES = {
    "gguf": [
        "core/families/gguf*",
        "core/input/formats/gguf*",
        "core/engines/*llama*/exceptions*",
    ],
    "safetensors": ["core/input/formats/safetensors*", "core/families/weights/*"],
    "configs": ["core/families/*.cpp", "core/families/*.h", "core/families/weights/*"],
    "commands": [
        "core/engines/*/*flag*",
        "core/engines/*/arguments*",
        "core/engines/*/settings*",
        "core/engines/serving/*",
        "core/engines/ollama/modelfile*",
        "core/input/launch/*",
    ],
    "logs": ["core/engines/*/log*", "core/input/log*"],
    "traces": ["core/input/traces/*", "core/input/requests/*"],
    "sheets": [
        "core/question/options*",
        "core/report/record/*",
        "core/input/cards*",
        "core/input/offers*",
        "core/input/price*",
    ],
    "events": ["verify/servers/*", "verify/client/events*"],
    "measurements": ["core/input/benchmarks/*"],
    "metrics": ["core/input/formats/prometheus*", "core/metrics/*", "core/engines/*/server.cpp"],
    "hub": ["host/hub/*", "host/http/client*", "core/input/model_files*", "core/input/hub_name*"],
    "ollama": ["host/ollama/*", "core/engines/ollama/modelfile*", "core/engines/ollama/settings*"],
    "requests": ["core/question/options*", "core/question/read_options*", "core/model/typed*"],
    "gauges": ["core/engines/*/server.cpp", "core/load_test/*"],
    "manifests": [
        f"{READERS}/{stem}*" for stem in ["k", "pod", "container", "hugging", "machines"]
    ],
    "compose": [f"{READERS}/{stem}*" for stem in ["compose", "llama_swap", "container"]],
    "scripts": [f"{READERS}/{stem}*" for stem in ["shell/", "script", "slurm"]],
    "units": [f"{READERS}/{stem}*" for stem in ["unit", "dockerfile", "presets"]],
}
LONGEST_WORD = 60
SIGNS_OF_PROSE = {"a", "the", "is", "of", "and", "or", "to", "not", "for", "it", "with"}


def words_for(target: str) -> list[str]:
    words: set[str] = set()
    for pattern in SOURCES[target]:
        paths = list(ROOT.glob(pattern))
        if not paths:
            raise SystemExit(f"no source matches {pattern}")
        for path in paths:
            code = re.sub(r"#include.*|// .*", "", path.read_text())
            for literal in re.findall(r'"([^"\n]*)"', code):
                found = re.findall(r"-{0,2}[A-Za-z][\w.:-]*", literal, re.ASCII)
                if SIGNS_OF_PROSE.isdisjoint(found):
                    words.update(found)
    if target == "gguf":
        words = {"llama." + word for word in words if "." in word or "_" in word} | words
    if target == "commands":
        words |= {"--" + word for word in words if "-" in word and word[0] != "-"}
    return sorted(word for word in words if len(word) <= LONGEST_WORD)


def shallow(config: dict[str, object]) -> dict[str, object]:
    """With fewer layers, where no list counts them: time grows with the depth."""
    if "num_hidden_layers" in config and not any(isinstance(v, list) for v in config.values()):
        return config | {"num_hidden_layers": 6}
    return config


def seeds_for(target: str) -> dict[str, str]:
    """Every built-in model and every family with defaults, and a GGUF of each architecture."""
    seeds = {}
    if target == "configs":
        for name, model in json.loads((ROOT / "data/models.json").read_text()).items():
            seeds[name] = json.dumps(shallow(model["config"]))
        for row in (ROOT / "data/family_defaults.tsv").read_text().splitlines()[1:]:
            family, facts = row.split("\t")
            if defaults := json.loads(facts).get("defaults"):
                seeds[family] = json.dumps(shallow({"model_type": family} | defaults))
    if target == "gguf":
        table = (ROOT / "core/families/table.h").read_text()
        for name in re.findall(r'\.gguf = \{\{(?:\.name = )?"([^"]+)"', table):
            seeds[name] = (CORPUS / "gguf/llama").read_text().replace("llama", name)
    return seeds
