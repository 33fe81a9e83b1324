"""Whatever is pasted or dropped is used as what it is, or named as unused."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect
from tiny_gguf import write_tiny_gguf

from .driving import (
    COMPOSE,
    FAILED_LOG,
    LOG,
    OFFERS,
    SMALL,
    SMALL_OPTIONS,
    TRACE,
    copied,
    drop,
    expect_answer,
    open_files,
    open_section,
    open_view,
    paste,
    settle,
)


def test_a_pasted_command_gives_commands_and_a_sheet_that_agree(visit, program, tmp_path):
    page = visit(SMALL)
    paste(page, "$ vllm serve llama-3.2-1b \\\n  --max-model-len 8192 --served-model-name 'a b'")
    command = "vllm serve llama-3.2-1b --max-model-len 8192 --served-model-name 'a b'"
    answer = expect_answer(page, program, f"--gpu rtx3060 -- {command}")

    line = copied(page, page.locator("[data-command=kvgauge] button"))
    again = program.json(*shlex.split(line)[1:])
    assert (again["command"], again["devices"]) == (answer["command"], answer["devices"])

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the sheet").click()
    download.value.save_as(tmp_path / "sheet.toml")
    assert program.json("size", tmp_path / "sheet.toml")["devices"] == answer["devices"]

    other = visit(SMALL)
    open_files(other, tmp_path / "sheet.toml")
    expect_answer(other, program, f"--gpu rtx3060 -- {command}")

    page.get_by_role("radio", name="llama.cpp").check()
    load = f"--context 8192 --sequences {answer['load']['sequences']}"
    expect_answer(page, program, f"llama-3.2-1b --engine llama.cpp --gpu rtx3060 {load}")


def test_a_half_downloaded_gguf_gets_a_warning(visit, tmp_path):
    whole = write_tiny_gguf(tmp_path / "tiny.gguf").read_bytes()
    page = visit(SMALL)
    drop(page, {"half.gguf": whole[: len(whole) * 3 // 4]})
    expect(page.locator("#answer")).to_contain_text("half.gguf lacks")
    drop(page, {"whole.gguf": whole})
    expect(page.locator(".subject")).to_contain_text("whole")
    expect(page.locator("main")).not_to_contain_text(" lacks ")


def test_a_pasted_log_is_explained(visit, program):
    page = visit(SMALL)
    paste(page, LOG)
    expect(page.locator("#log")).to_contain_text("not calculated")
    page.get_by_label("Model", exact=True).select_option("llama-3.1-8b")
    (line,) = program.json("explain", "llama-3.1-8b", "-", input=LOG)["lines"]
    expect(page.locator("#log tbody")).to_contain_text("matches")
    expect(page.locator("#log tbody data").last).to_have_attribute(
        "value", str(round(line["calculated"]))
    )


def test_names_from_a_file_stay_text(visit):
    markup = "<img src=x onerror=alert(1)>"
    config = {"model_type": markup, "num_hidden_layers": 2, "hidden_size": 64, "vocab_size": 9}
    config |= {"num_attention_heads": 4, "intermediate_size": 8, "_name_or_path": markup}
    page = visit("#model=gpt2&engine=formula&context=512&section=memory")
    drop(page, {f"{markup}.json": json.dumps(config)})
    expect(page.locator("#answer")).to_contain_text(markup)
    settle(page)
    expect(page.locator("main img")).to_have_count(0)
    line = page.locator("[data-command=kvgauge] code").text_content()
    assert shlex.split(line)[2] == f"{markup}.json"


@pytest.mark.parametrize(
    "text",
    [
        "export HF_HOME=/data\nvllm serve llama-3.2-1b --max-model-len 8192",
        "# avoids CUDA error: out of memory\nvllm serve llama-3.2-1b --max-model-len 8192\n",
        "```bash\nvllm serve llama-3.2-1b --max-model-len 8192\n```",
    ],
    ids=["export", "comment", "fence"],
)
def test_a_command_is_one_however_it_was_copied(visit, program, text):
    page = visit(SMALL)
    paste(page, text)
    expect_answer(page, program, "--gpu rtx3060 -- vllm serve llama-3.2-1b --max-model-len 8192")


def test_an_error_of_one_line_is_explained_and_the_question_stays(visit, program):
    page = visit(SMALL)
    paste(page, "CUDA error: out of memory")
    expect(page.locator("#answer h2")).to_have_text("Out of memory")
    open_view(page, "fit")
    expect_answer(page, program, SMALL_OPTIONS)


def test_a_typed_repository_is_sized_as_it_is_stored(visit, hub, tmp_path):
    hub.files = [write_tiny_gguf(tmp_path / "name-Q8_0.gguf")]
    page = visit(SMALL + "&weights=Q4_K_M")
    paste(page, "org/name:Q8_0")
    expect(page.get_by_label("Model", exact=True)).to_have_value("org/name:Q8_0")
    expect(page.get_by_label("Weights", exact=True)).to_have_value("")


def test_a_refused_text_changes_nothing(visit, program):
    page = visit(SMALL)
    drop(page, {"notes.txt": "Dear all,\nlunch is at noon.\n"})
    expect(page.locator(".notice")).to_contain_text("Not used: notes.txt")
    expect(page.locator(".notice")).to_contain_text("does not read as a model")
    expect_answer(page, program, SMALL_OPTIONS)
    page.get_by_label("Model", exact=True).select_option("qwen3-8b")
    expect_answer(page, program, SMALL_OPTIONS.replace("llama-3.2-1b", "qwen3-8b"))


def test_files_go_by_their_content_and_all_are_used_or_named(visit, program, tmp_path):
    model = write_tiny_gguf(tmp_path / "blob")
    page = visit(SMALL)
    drop(page, {"blob": model.read_bytes(), "a.log": TRACE, "b.json": OFFERS, "c.csv": "Hello."})
    expect(page.locator(".notice")).to_contain_text("Not used: c.csv.")
    expect(page.locator("#replay")).to_be_in_viewport()

    command = page.locator("[data-command=engine] code").text_content()
    options = shlex.split(f"--gpu rtx3060 --trace - -- {command}")
    peak = program.json("replay", *options, input=TRACE, cwd=tmp_path)["peak"]
    assert peak["queued"] == 1  # Three requests overlap, and there are two slots.
    expect(page.locator("[data-figure=peak] data")).to_have_attribute(
        "value", str(peak["cache_bytes"])
    )
    expect(page.locator("#replay canvas")).to_have_count(2)
    open_section(page, "plans")
    expect(page.locator("#plans")).to_contain_text("Cost for an hour")


def test_a_traces_error_is_in_view_and_its_columns_can_be_named(visit):
    page = visit(SMALL)
    drop(page, {"odd.csv": TRACE.replace("timestamp,input_tokens,output_tokens", "Wann,Ein,Aus")})
    expect(page.locator("#replay .failure")).to_contain_text("--columns")
    expect(page.locator("#replay .failure")).to_be_in_viewport()
    page.get_by_label("Columns").fill("time=Wann,input=Ein,output=Aus")
    page.keyboard.press("Enter")
    expect(page.locator("[data-figure=queued] strong")).to_have_text("1")


def test_a_file_of_lengths_gives_the_load(visit, program, tmp_path):
    lengths = tmp_path / "lengths.csv"
    lengths.write_text("input_tokens,output_tokens\n900,500\n300,400\n2000,100\n")
    page = visit(SMALL)
    open_files(page, lengths)
    expect_answer(page, program, SMALL_OPTIONS.replace("--context 4096", f"--requests {lengths}"))
    for section in ("limits", "plans", "engines"):
        open_section(page, section)
        expect(page.locator(".failure")).to_have_count(0)


def test_a_command_finds_the_draft_model_that_is_dropped(visit, program, tmp_path):
    files = [write_tiny_gguf(tmp_path / name) for name in ("main.gguf", "draft.gguf")]
    command = "llama-server -m ./main.gguf -md ./draft.gguf -c 4096"
    page = visit(SMALL)
    paste(page, command)
    expect(page.locator("#answer .failure").first).to_contain_text(".gguf")
    open_files(page, *files)
    expect_answer(page, program, f"--gpu rtx3060 -- {command}", cwd=tmp_path)


def test_a_folder_is_sized_by_the_headers_of_its_weights(visit, program, tmp_path):
    folder = tmp_path / "tuned"
    folder.mkdir()
    config = {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 1024}
    config |= {"num_attention_heads": 8, "intermediate_size": 8, "vocab_size": 4096}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "README.md").write_text("A tuned model.")
    tensor = {"dtype": "BF16", "shape": [4096, 1024], "data_offsets": [0, 8 << 20]}
    header = json.dumps({"model.embed_tokens.weight": tensor}).encode()
    (folder / "model.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header + bytes(8 << 20)
    )
    page = visit("#model=gpt2&engine=transformers&gpu=rtx3060&context=512")
    page.locator("input[webkitdirectory]").set_input_files(folder)
    options = "tuned --engine transformers --gpu rtx3060 --context 512"
    expect_answer(page, program, options, cwd=tmp_path)


@pytest.mark.parametrize("engine", ["llama.cpp", "ollama"])
def test_every_fix_of_a_log_can_be_applied(visit, engine):
    started = 'time=2026-01-02T03:04:05Z level=INFO source=server.go:1 msg="starting runner" '
    started += 'cmd="/bin/ollama runner --model /gone/m.gguf --ctx-size 131072 --port 4"\n'
    page = visit("#view=why")
    paste(page, {"llama.cpp": "", "ollama": started}[engine] + FAILED_LOG)
    expect(page.locator("#answer .subject")).to_contain_text(engine, ignore_case=True)
    page.get_by_label("Card", exact=True).select_option("rtx3060")
    page.get_by_label("Host memory").fill("10")  # Too little for Ollama to spill into.
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator("#fixes .choices button").first).to_be_visible()
    for index in range(page.locator("#fixes .choices button").count()):
        page.locator("#fixes .choices button").nth(index).click()
        expect(page.locator("#answer h2")).to_have_text(re.compile("^(Fits|Spills)"))
        page.go_back()
        expect(page.locator("#answer h2")).to_have_text("The server did not start")


def test_a_command_can_be_given_beside_a_log(visit):
    page = visit("#view=why")
    paste(page, FAILED_LOG)
    cache = page.locator(".place [data-line=kv] data").first
    expect(cache).to_have_attribute("value", str(16 << 30))  # 128 KiB x 131,072 positions
    page.get_by_label("The command that was run").fill("llama-server -c 65536 -ngl 99")
    page.keyboard.press("Enter")
    expect(cache).to_have_attribute("value", str(8 << 30))


def test_launch_files_are_checked_as_the_command_does(visit, program, tmp_path):
    (tmp_path / "compose.yaml").write_text(COMPOSE)
    page = visit(SMALL)
    drop(page, {"compose.yaml": COMPOSE})
    page.get_by_label("Card", exact=True).select_option("rtx4090")
    servers = program.json("check", "compose.yaml", "--gpu", "rtx4090", cwd=tmp_path)["servers"]
    assert [server["fits"] for server in servers] == [True, False]
    expect(page.locator("#answer h2")).to_have_text("Does not fit")
    expect(page.locator(".servers code")).to_have_text(
        [f"compose.yaml:{server['line']}" for server in servers]
    )
    for server in servers:
        page.locator("#answer").get_by_role("button", name=server["name"]).click()
        expect(page.locator("#server [data-figure=kv] data")).to_have_attribute(
            "value", str(server["cache"]["kv_bytes"])
        )


def test_bad_input_is_refused_in_the_commands_words(visit, program, tmp_path):
    gguf = write_tiny_gguf(tmp_path / "cut.gguf")
    gguf.write_bytes(gguf.read_bytes()[:300])
    page = visit(SMALL)
    drop(page, {gguf.name: gguf.read_bytes()})
    message = program.run("size", gguf.name, cwd=tmp_path).stderr.removeprefix("kvgauge: ")
    expect(page.locator("[role=alert] > .failure")).to_contain_text(message.strip())
    expect(page.locator("#devices")).to_have_count(0)

    damaged = visit("#model=a.gguf&file=a.gguf&file_data=AAAA")
    expect(damaged.get_by_role("alert")).to_contain_text("This link is damaged")
