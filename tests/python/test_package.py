import doctest
import io
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import typing
from pathlib import Path

import pytest

kvgauge = pytest.importorskip("kvgauge", reason="configure with -DKVGAUGE_PYTHON=ON")

ROOT = Path(__file__).resolve().parents[2]
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 40,
    "num_attention_heads": 40,
    "num_key_value_heads": 8,
    "hidden_size": 5120,
    "dtype": "bfloat16",
    "max_position_embeddings": 8192,
}
LOG = """\
llama_context: n_ctx = 4096
llama_kv_cache:        CPU KV buffer size =   512.00 MiB
"""
TRACE = [(0, 100, 10), (0.5, 200, 20), (60, 50, 5)]
RATES = {"prefill_rate": 100, "decode_rate": 10}


@pytest.fixture
def tokenizer(tmp_path):
    """One token a word, and a template that puts a role before each message."""
    words = {"type": "WordLevel", "vocab": {"word": 0, "?": 1}, "unk_token": "?"}
    whole = {"added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": words}
    template = "{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}"
    (tmp_path / "tokenizer.json").write_text(json.dumps(whole))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    return tmp_path


def test_a_config_is_the_same_in_every_form(tmp_path):
    file = tmp_path / "config.json"
    file.write_text(json.dumps(CONFIG))
    forms = [CONFIG, file, str(file), tmp_path, file.read_bytes(), io.StringIO(file.read_text())]

    sizes = {kvgauge.size(form, context="4k", sequences=6).cache.kv_bytes for form in forms}

    # 2 x 40 layers x 8 heads x 128 x 2 bytes x 4096 positions x 6 sequences
    assert sizes == {4_026_531_840}
    assert kvgauge.inspect(CONFIG).layers[0].kv_heads == 8


def test_every_form_of_an_answer_is_the_commands(program):
    words = ["size", "qwen3-32b", "--context", "32k", "--gpu", "rtx4090", "--kv-dtype", "fp8"]
    answer = kvgauge.size("qwen3-32b", context=32768, gpu="rtx4090", kv_dtype="fp8")

    assert answer.fits is False
    assert answer.to_dict() == program.json(*words)
    assert f"{answer}\n" == program.run(*words).stdout
    assert answer.render("csv") == program.run(*words, "--csv").stdout
    assert answer.render(gb=True) == program.run(*words, "--gb").stdout
    assert answer.render("detail") == program.run(*words, "--detail").stdout


def test_a_benchmarks_text_corrects_the_speed():
    table = (
        "| model | size | params | backend | test | t/s |\n"
        "| llama 8B Q4_K - Medium | 4.58 GiB | 8.03 B | CPU | tg128 | 3.00 |\n"
    )
    answer = kvgauge.size(
        "llama-3.1-8b", weights="Q4_K_M", engine="llama.cpp", context=256, measured=table
    )
    assert answer.speed.corrected
    assert answer.speed.decode.value == pytest.approx(3, rel=0.05)


def test_answers_warnings_and_errors_are_in_the_language_asked_for(program):
    printed = program.run("size", "gpt2", "--context", "4k", "--lang", "vi")
    with pytest.warns(kvgauge.SizingWarning) as caught:
        answer = kvgauge.size("gpt2", context="4k", lang="vi")
    assert f"{answer}\n" == printed.stdout
    assert str(caught[0].message) in printed.stderr

    refused = program.run("size", "gpt2", "--contxt", "8", "--lang", "vi")
    with pytest.raises(kvgauge.InputError) as raised:
        kvgauge.size("gpt2", contxt=8, lang="vi")
    assert f"kvgauge: {raised.value}\n" == refused.stderr


def test_lists_make_rows_and_all_compares_the_engines():
    table = kvgauge.size(CONFIG, context=[32, 768], sequences=range(1, 3))
    cost = kvgauge.inspect(CONFIG).cache.bytes_per_position

    assert sorted(row.cache.kv_bytes // cost for row in table.rows) == [32, 64, 768, 1536]
    assert [row.load.longest for row in kvgauge.size(CONFIG, context=[32]).rows] == [32]
    engines = kvgauge.size("llama-3.1-8b", context="8k", engine="all").engines
    assert "vllm" in [answer.engine.name for answer in engines]


def test_a_command_is_one_string_or_its_words():
    line = kvgauge.size(command="llama-server -m 'llama-3.1-8b' -c 8192 -np 4")
    words = kvgauge.size(command=["llama-server", "-m", "llama-3.1-8b", "-c", 8192, "-np", 4])

    assert line == words
    assert (line.engine.name, line.load.longest) == ("llama.cpp", 2048)


def test_cannot_tell_is_an_answer():
    with pytest.warns(Warning, match="--enable-dbo"):
        answer = kvgauge.size(gpu="h100", command="vllm serve qwen3-8b --enable-dbo")
    assert answer.fits is None
    assert answer.cannot_tell
    assert answer.uncounted == ["--enable-dbo"]


def test_settings_take_python_values():
    settings = {"output_logits": True, "max_memory": {0: "10GiB", 1: "20GiB"}}
    answer = kvgauge.size(
        "llama-3.1-8b", engine="transformers", gpu="rtx4090:2", input=8, output=900, set=settings
    )
    assert answer.devices[0].weights_bytes <= 10 * 2**30
    assert answer.outputs.bytes > 0


def test_the_longest_context_fits_and_a_longer_one_does_not():
    ask = {"gpu": "rtx4090", "engine": "vllm"}
    longest = kvgauge.fit("llama-3.1-8b", **ask).longest_context.value

    assert kvgauge.size("llama-3.1-8b", context=longest, **ask).fits
    assert not kvgauge.size("llama-3.1-8b", context=longest + 256, **ask).fits


def test_fit_without_a_model_picks_some_for_a_purpose():
    picks = kvgauge.fit(for_="embedding", ram="16GB")
    assert picks["for"] == "embedding"
    assert "--embedding" in picks.models[0].command


def test_a_saved_sheet_is_a_model(tmp_path):
    saved = kvgauge.size("llama-3.1-8b", input=100, output=28, save=tmp_path / "sheet.toml")
    assert kvgauge.size(tmp_path / "sheet.toml").cache == saved.cache
    with pytest.raises(kvgauge.InputError, match="a sheet names files"):
        kvgauge.size(CONFIG, context=8, save=tmp_path / "sheet.toml")


def test_requests_are_prompts_messages_or_bodies(tokenizer):
    messages = [{"role": "user", "content": "word word word"}]
    requests = ["word word", messages, {"messages": messages * 2}]

    counts = kvgauge.count(tokenizer, iter(requests), per_request=True)

    assert [request.tokens for request in counts.requests] == [2, 4, 8]
    with pytest.raises(kvgauge.InputError, match="<requests>:2"):
        kvgauge.count(tokenizer, ["word", {"messages": "word"}])


def test_requests_give_size_its_load(tokenizer):
    (tokenizer / "config.json").write_text(json.dumps(CONFIG))
    assert kvgauge.size(tokenizer, requests=["word word word"], output=5).load.longest == 8


def test_a_trace_is_rows_dicts_a_frame_or_a_file(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(TRACE, columns=["timestamp", "input_tokens", "output_tokens"])
    frame.to_csv(tmp_path / "trace.csv", index=False)

    for trace in (TRACE, frame.to_dict("records"), frame, tmp_path / "trace.csv"):
        replay = kvgauge.replay(CONFIG, trace=trace, **RATES)
        assert (replay.totals.input_tokens, replay.peak.resident) == (350, 2)
    assert replay.to_pandas()["resident"].max() == 2


def test_a_log_is_a_file_or_its_text(tmp_path):
    (tmp_path / "server.log").write_text(LOG)
    for log in (LOG, tmp_path / "server.log"):
        assert 512 * 2**20 in [line.observed for line in kvgauge.explain(log, "llama-3.1-8b").lines]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"context": "lots"}, ["--context", "lots"]),
        ({"contxt": 8}, ["--contxt", 8]),
        ({"context": 8, "gpu": "h10O"}, ["--context", 8, "--gpu", "h10O"]),
        ({"context": -1}, ["--context=-1"]),
    ],
)
def test_errors_are_in_the_commands_words(program, options, words):
    with pytest.raises(kvgauge.InputError) as raised:
        kvgauge.size("llama-3.1-8b", **options)
    assert f"kvgauge: {raised.value}\n" == program.run("size", "llama-3.1-8b", *words).stderr


def test_a_system_failure_is_not_an_input_error():
    with pytest.raises(kvgauge.SystemFailure):
        kvgauge.size("llama-3.1-8b", context=8, save="/dev/full")


def test_a_warning_points_at_the_caller():
    with pytest.warns(kvgauge.SizingWarning, match="trained") as caught:
        answer = kvgauge.size("llama-3.1-8b", context="1m")
    assert caught[0].filename == __file__
    assert str(caught[0].message) in [note.text for note in answer.notes]


def test_odd_values_get_an_error_and_no_crash():
    with pytest.raises(TypeError, match="a float is no model"):
        kvgauge.size(7.0, context=8)
    for name in ("\udcff.json", "--json", "--", "a\0b"):
        with pytest.raises(kvgauge.InputError):
            kvgauge.inspect(name)
    with pytest.raises(AttributeError, match="no kv, only kv_bytes"):
        _ = kvgauge.size(CONFIG, context=8).cache.kv


def test_results_are_tables_in_a_notebook_and_names_stay_text():
    named = CONFIG | {"_name_or_path": "<img src=x>$```"}
    for result in (kvgauge.inspect(named), kvgauge.size(named, context=[8, 16])):
        shown = result._repr_markdown_()
        assert "img src=x" in shown
        assert re.search(r"^\| *:?---", shown, re.M)
        assert not re.search(r"(?<!\\)[<$`]", shown)


def test_a_result_survives_pickling():
    answer = kvgauge.size("llama-3.1-8b", context="8k", gpu="h100")
    copy = pickle.loads(pickle.dumps(answer))
    assert (copy, str(copy), copy.pool.blocks) == (answer, str(answer), answer.pool.blocks)


def test_another_thread_runs_during_a_call(tmp_path):
    """The call cannot end until this thread's Python has written its model."""
    os.mkfifo(pipe := tmp_path / "config.json")
    threading.Timer(0.2, pipe.write_text, [json.dumps(CONFIG)]).start()
    assert kvgauge.inspect(pipe).model.layers == 40


def test_ctrl_c_stops_a_call_that_waits_for_input():
    code = "import kvgauge; print(flush=True); kvgauge.inspect('-')"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as python:
        python.stdout.readline()
        while len(os.listdir(f"/proc/{python.pid}/task")) < 2:
            time.sleep(0.01)
        python.send_signal(signal.SIGINT)
        assert python.wait(60) == -signal.SIGINT
        assert b"KeyboardInterrupt" in python.stderr.read()


def test_progress_is_reported_and_its_exception_stops_the_work(tokenizer):
    os.mkfifo(pipe := tokenizer / "requests.jsonl")

    def stop(doing, done, total):
        if doing == "counting" and done > 0:
            raise TimeoutError(doing)

    with open(pipe, "r+b", buffering=0) as end:
        endless = subprocess.Popen(["yes", '{"prompt": "word"}'], stdout=end)
    try:
        threads = len(os.listdir("/proc/self/task"))
        with pytest.raises(TimeoutError, match="counting"):
            kvgauge.count(tokenizer, pipe, threads=1, progress=stop)
        deadline = time.monotonic() + 60
        while len(os.listdir("/proc/self/task")) > threads:
            assert time.monotonic() < deadline, "the count went on"
            time.sleep(0.05)
    finally:
        endless.kill()
        endless.wait()


@pytest.mark.parametrize(
    "name", ["inspect", "size", "fit", "count", "replay", "explain", "models", "cards"]
)
def test_the_typed_keywords_are_the_commands_options(program, name):
    hints = typing.get_type_hints(getattr(kvgauge, name))
    keywords = set(typing.get_args(hints["options"])[0].__annotations__) | (set(hints) & {"trace"})
    options = re.findall(r"^ +--([a-z-]+)", program.run(name, "--help").stdout, re.M)

    forms = {"json", "csv", "markdown", "gb", "detail"}
    typed = {keyword.removesuffix("_") for keyword in keywords - {"command"}}
    assert typed == {option.replace("-", "_") for option in options} - forms


def assert_has_its_fields(record, absent=()):
    for name in typing.get_type_hints(type(record)).keys() - absent:
        value = getattr(record, name)
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, kvgauge.records.Record):
                assert_has_its_fields(part, absent)


def test_every_typed_field_exists(tokenizer):
    for result in (
        kvgauge.inspect("gemma-3-12b"),
        kvgauge.size("llama-3.1-8b", context="64k", sequences=2, gpu="rtx4090"),
        kvgauge.fit(gpu="rtx4090").models[0],
        kvgauge.count(tokenizer, ["word"], per_request=True),
        kvgauge.replay(CONFIG, trace=TRACE, **RATES),
        kvgauge.explain(LOG, "llama-3.1-8b"),
        kvgauge.models(),
        kvgauge.cards(),
    ):
        assert_has_its_fields(result, {"rows", "engines"})
    fit = kvgauge.fit("llama-3.1-8b", gpu="rtx4090")
    assert_has_its_fields(fit, {"rows", "engines", "models"})


def test_the_package_carries_the_command():
    done = subprocess.run([sys.executable, "-m", "kvgauge", "--version"], capture_output=True)
    assert done.stdout.decode() == f"kvgauge {kvgauge.__version__}\n"


def test_the_manuals_examples_hold():
    result = doctest.testfile(str(ROOT / "docs/interfaces.md"), False, optionflags=doctest.ELLIPSIS)
    assert result.failed == 0 < result.attempted


def test_check_takes_files_and_texts_and_keeps_a_bad_file_among_its_errors(tmp_path):
    script = "#!/bin/sh\nvllm serve Qwen/Qwen3-8B --max-model-len 8192\n"
    (tmp_path / "start.sh").write_text(script)
    checked = kvgauge.check(tmp_path, script, gpu="l40s")
    assert checked.fits is True
    assert [server.line for server in checked.servers] == [2, 2]
    assert checked.servers[0].pool.longest_sequence == 8192

    broken = kvgauge.check(tmp_path, tmp_path / "absent.yaml", gpu="l40s")
    assert broken.fits is None
    assert broken.servers[0].fits is True
    assert "absent.yaml" in broken.errors[0].text
