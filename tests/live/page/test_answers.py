"""The page in a real Chromium. What it shows is set against what the command prints."""

import base64
import itertools
import json
import random
import re
import shlex
import subprocess
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("gguf")
from tiny_gguf import write_tiny_gguf  # noqa: E402

expect = playwright.expect
PATIENCE_MILLISECONDS = 120_000
expect.set_options(timeout=PATIENCE_MILLISECONDS)

EXAMPLE = (
    "gemma-3-12b --engine llama.cpp --weights Q4_K_M --gpu rtx4090 --context 32k --sequences 4"
)
SMALL = "#model=llama-3.2-1b&engine=llama.cpp&gpu=rtx3060&context=4096&sequences=2"
LOG = "llama_context: n_ctx = 4096\nllama_kv_cache:        CPU KV buffer size =   512.00 MiB\n"


@pytest.fixture(scope="module")
def address(program):
    command = [program.path, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            assert "http://127.0.0.1:" in line, line
            yield re.search(r"http\S+", line)[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser(need):
    path = need("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, address):
    """Opens a link as a new visitor. No script may fail, and no request may go elsewhere."""
    contexts, faults = [], []

    def note_if_foreign(request):
        if not request.url.removeprefix("blob:").startswith(address):
            faults.append(request.url)

    def note_if_blocked(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_link(link="", **options):
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", note_if_foreign)
        page.on("console", note_if_blocked)
        page.goto(address + link.removeprefix(address))
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert faults == []


def settle(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def copied(page, button):
    page.evaluate("navigator.clipboard.writeText('')")
    button.click()
    expect(page.get_by_role("button", name=re.compile("Copied|Đã chép"))).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def drop(page, name, content):
    page.evaluate(
        """([name, base64]) => {
            const dataTransfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
            dataTransfer.items.add(new File([bytes], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, base64.b64encode(content).decode()],
    )


def paste(page, text):
    page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    page.get_by_label("Hub id, engine command or log").press("ControlOrMeta+v")


def expect_answer(page, program, options, **where):
    """Every line of the first card, to the byte and with its evidence. Returns the command's."""
    answer = program.json("size", *shlex.split(options), **where)
    card = answer["devices"][0]
    lines = {name: line for name, line in card["lines"].items() if line["high"] > 0}
    lines["total"] = {"bytes": card["total_bytes"], "evidence": card["evidence"]}
    lines["over" if card["free_bytes"] < 0 else "free"] = {
        "bytes": abs(card["free_bytes"]),
        "evidence": card["evidence"],
    }
    for name, key in [("reserved", "reserved_bytes"), ("lacks", "load_lacks_bytes")]:
        if card[key] > 0:
            lines[name] = {"bytes": card[key], "evidence": card["evidence"]}
    for name, line in lines.items():
        row = page.locator(".place").first.locator(f"[data-line={name}]")
        expect(row.locator("data")).to_have_attribute("value", str(line["bytes"]))
        expect(row.locator(".badge")).to_have_class(f"badge {line['evidence']}")
    cache = page.locator("[data-figure=kv] data")
    expect(cache).to_have_attribute("value", str(answer["cache"]["kv_bytes"]))
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    return answer


def test_opens_on_a_worked_answer_with_every_picture(visit, program):
    page = visit()
    answer = expect_answer(page, program, EXAMPLE)
    expect(page.locator("#answer h2")).to_have_text("Fits")

    printed = program.run("size", "--detail", *shlex.split(EXAMPLE)).stdout
    for size in page.locator(".place .amount").all_text_contents():
        assert f" {size}" in printed
    for group, shown in zip(answer["cache"]["groups"], page.locator(".product").all(), strict=True):
        expect(shown).to_have_text("= " + group["working"].replace(" x ", " \u00d7 "))

    fit = program.json("fit", *shlex.split(EXAMPLE))
    longest = f"{fit['longest_context']['value']:,}"
    expect(page.get_by_role("button", name="Longest context")).to_contain_text(longest)
    for panel in ("devices", "curve", "frontier", "engines", "layers"):
        page.wait_for_function(
            """(panel) => {
                const canvas = document.querySelector(`#${panel} canvas`);
                if (!canvas?.width) return false;
                const { width, height } = canvas;
                const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
                return data.filter(Boolean).length > data.length / 20;
            }""",
            arg=panel,
        )


def test_from_a_model_through_a_fix_and_a_gguf_to_a_link(visit, program, tmp_path):
    page = visit()
    verdict = page.locator("#answer h2")
    page.get_by_label("Model", exact=True).select_option("qwen3-8b")
    options = "--engine llama.cpp --context 32k --sequences 4 --gpu"
    expect_answer(page, program, f"qwen3-8b --weights Q4_K_M {options} rtx4090")

    page.get_by_label("Card", exact=True).select_option("rtx3060")
    over = expect_answer(page, program, f"qwen3-8b --weights Q4_K_M {options} rtx3060")
    expect(verdict).to_have_text("Does not fit")
    for part, key in [("button > code", "summary"), (".whole-command", "command")]:
        expect(page.locator(f"#fixes {part}")).to_have_text([fix[key] for fix in over["fixes"]])

    for index, fix in enumerate(over["fixes"]):
        page.locator("#fixes button").nth(index).click()
        assert expect_answer(page, program, shlex.join(fix["arguments"]))["fits"]
        expect(verdict).to_have_text(re.compile("^(Fits|Spills)"))
        page.go_back()
        expect(verdict).to_have_text("Does not fit")

    gguf = write_tiny_gguf(tmp_path / "tiny.gguf", trained_length=32768)
    drop(page, gguf.name, gguf.read_bytes())
    expect_answer(page, program, f"tiny.gguf {options} rtx3060", cwd=tmp_path)

    # 1 KiB a position x 32,768 positions x 4 sequences
    expect(page.locator("#working .hint")).to_contain_text("134,217,728 bytes")
    page.get_by_role("button", name="Tiếng Việt").click()
    expect(verdict).to_have_text("Đủ bộ nhớ")
    expect(page.locator("#working .hint")).to_contain_text("134.217.728 byte")
    expect(page.locator("[data-line=usable] data").first).to_have_text("11,58 GiB")

    link = copied(page, page.get_by_role("button", name="Chép link"))
    expect(page).to_have_url(link)
    page.reload()
    for restored in (page, visit(link)):
        expect_answer(restored, program, f"tiny.gguf {options} rtx3060", cwd=tmp_path)
        expect(restored.locator("html")).to_have_attribute("lang", "vi")
        expect(restored.get_by_label("Ngữ cảnh", exact=True)).to_have_value("32.768")


def test_the_speed_and_what_a_fix_costs_are_the_commands(visit, program):
    page = visit("#model=qwen3-8b&engine=vllm&gpu=h100&context=4096&sequences=8")
    speed = expect_answer(page, program, "qwen3-8b --gpu h100 --context 4k --sequences 8")["speed"]
    for name in ("decode", "throughput", "first_token"):
        shown = page.locator(f"#answer [data-figure={name}] data").get_attribute("value")
        assert float(shown) == pytest.approx(speed[name]["value"])
    expect(page.locator("#answer")).to_contain_text(speed["decode_bound_label"])

    page = visit("#model=qwen3-30b-a3b&weights=Q4_K_M&engine=llama.cpp&gpu=rtx3060&context=4096")
    expect(page.locator("#fixes button", has_text="--n-cpu-moe")).to_contain_text(
        re.compile(r"About \d+ tokens a second, down from \d+")
    )


def test_a_cards_lines_add_up_and_show_what_the_load_lacks(visit, program):
    page = visit("#model=llama-3.1-8b&engine=vllm&gpu=rtx4090&context=32768&sequences=4")
    expect_answer(page, program, "llama-3.1-8b --gpu rtx4090 --context 32k --sequences 4")
    shown = {
        row.get_attribute("data-line"): int(row.locator("data").get_attribute("value"))
        for row in page.locator(".place").first.locator("[data-line]").all()
    }
    assert shown["total"] + shown["reserved"] + shown["free"] == shown["usable"]
    assert shown["kv"] + shown["lacks"] >= 16 << 30  # 128 KiB x 32,768 positions x 4 sequences


def test_plans_are_those_of_fit_for_the_targets_and_the_offers(visit, program, tmp_path):
    offers = tmp_path / "offers.csv"
    offers.write_text("name,card,count,price\n<b>one,h100,1,2.5\nslow,l4,1,0.3\n")
    page = visit("#model=llama-3.1-8b&engine=vllm&gpu=h100&context=2048&sequences=20&min_speed=40")
    panel = page.locator("#plans")
    options = shlex.split("llama-3.1-8b --context 2048 --sequences 20 --min-speed 40")
    plans = program.json("fit", *options)["fewest_cards"]
    expect(panel.locator("tbody td:first-child")).to_have_text(
        [f"{plan['count']} \N{MULTIPLICATION SIGN} {plan['name']}" for plan in plans]
    )
    panel.locator("input[type=file]").set_input_files(offers)
    first, slow = program.json("fit", *options, "--offers", str(offers))["offers"]
    expect(panel.locator("tbody td:first-child")).to_have_text(["1 \N{MULTIPLICATION SIGN} <b>one"])
    expect(panel).to_contain_text(first["command"])
    expect(panel).to_contain_text(slow["reason"])
    expect(panel.get_by_role("img", name="Cost against speed")).to_be_visible()


@pytest.mark.parametrize(
    ("weights", "button", "keys"),
    [
        ("Q4_K_M", "Safe context", ["longest_context", "safe"]),
        ("f16", "partly on the CPU", ["offloaded"]),
    ],
)
def test_a_safe_limit_and_an_offloaded_load_can_be_chosen(visit, program, weights, button, keys):
    page = visit(f"#model=llama-3.1-8b&engine=llama.cpp&weights={weights}&gpu=rtx3060&context=4096")
    options = f"llama-3.1-8b --engine llama.cpp --weights {weights} --gpu rtx3060 --context 4096"
    setup = program.json("fit", *options.split())
    for key in keys:
        setup = setup[key]
    page.locator("#frontier").get_by_role("button", name=button).click()
    assert expect_answer(page, program, shlex.join(setup["arguments"]))["fits"]


def test_another_language_asks_again(visit, program):
    page = visit(SMALL.replace("rtx3060", "2GiB"))
    page.get_by_role("button", name="Tiếng Việt").click()
    options = "llama-3.2-1b --engine llama.cpp --gpu 2GiB --context 4096 --sequences 2"
    reasons = [program.json("size", *options.split(), "--lang", x)["reason"] for x in ("en", "vi")]
    assert reasons[0] != reasons[1]
    expect(page.locator("#answer .reason")).to_contain_text(reasons[1])


def test_reads_only_the_header_of_a_large_gguf(visit, program, tmp_path):
    gguf = write_tiny_gguf(tmp_path / "large.gguf")
    with gguf.open("r+b") as file:
        file.truncate(8 << 30)
    page = visit(SMALL)
    with page.expect_request(lambda sent: "large.gguf" in (sent.post_data or "")) as request:
        page.locator(".controls input[type=file]").set_input_files(gguf)
    assert len(request.value.post_data) < 10_000
    expect_answer(page, program, f"{gguf} --gpu rtx3060 --context 4096 --sequences 2")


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

    page.get_by_role("radio", name="llama.cpp").check()
    load = f"--context 8192 --sequences {answer['load']['sequences']}"
    expect_answer(page, program, f"llama-3.2-1b --engine llama.cpp --gpu rtx3060 {load}")


def test_a_typed_repository_is_sized_as_it_is_stored(visit):
    page = visit(SMALL + "&weights=Q4_K_M")
    with page.expect_request(lambda sent: "org/name:Q8_0" in (sent.post_data or "")) as request:
        paste(page, "org/name:Q8_0")
    assert "weights" not in request.value.post_data_json
    expect(page.get_by_label("Weights", exact=True)).to_have_value("")


def test_another_engine_changes_the_formats_only_when_asked(visit, program):
    page = visit(SMALL + "&weights=Q4_K_M&kv_dtype=q8_0")
    page.get_by_role("radio", name="vLLM").check()
    settle(page)
    expect(page.get_by_label("Weights", exact=True)).to_have_value("Q4_K_M")
    expect(page.get_by_label("Cache format")).to_have_value("q8_0")
    page.get_by_role("button", name="Use awq, fp8 instead").click()
    options = "llama-3.2-1b --engine vllm --gpu rtx3060 --context 4096 --sequences 2"
    expect_answer(page, program, f"{options} --weights awq --kv-dtype fp8")


def test_a_setting_from_a_fix_is_shown_and_can_be_removed(visit, program):
    options = "llama-3.2-1b --engine ollama --gpu rtx3060 --context 4096 --sequences 2"
    page = visit(SMALL.replace("llama.cpp", "ollama") + "&set=num_gpu%3D3")
    expect_answer(page, program, f"{options} --set num_gpu=3")
    page.get_by_role("button", name="Remove --set num_gpu=3").click()
    expect_answer(page, program, options)
    expect(page.locator("#other-options")).to_have_count(0)


def test_unlike_cards_keep_their_own_limit_and_pool(visit, program):
    page = visit("#model=qwen3-32b&weights=Q4_K_M&gpu=rtx4090,rtx3060&context=32768")
    options = "qwen3-32b --weights Q4_K_M --gpu rtx4090,rtx3060 --context 32768"
    fullest = min(program.json("size", *options.split())["devices"], key=lambda d: d["free_bytes"])
    expect(page.locator("#devices")).to_contain_text("On the tightest card the cache pool is")
    expect(page.locator("#curve")).to_contain_text(fullest["name"])
    settle(page)
    # The table under the curve has what the curve draws: that one card's total at each context.
    contexts = page.locator("#curve tbody tr > :first-child").all_text_contents()
    rows = program.json(
        "size", *options.split()[:-1], ",".join(text.replace(",", "") for text in contexts)
    )["rows"]
    totals = [
        d["total_bytes"] for row in rows for d in row["devices"] if d["name"] == fullest["name"]
    ]
    shown = page.locator("#curve tbody tr > :nth-child(4) data")
    assert [int(cell.get_attribute("value")) for cell in shown.all()] == totals


def test_a_half_downloaded_gguf_gets_a_warning(visit, tmp_path):
    whole = write_tiny_gguf(tmp_path / "tiny.gguf").read_bytes()
    page = visit(SMALL)
    drop(page, "half.gguf", whole[: len(whole) * 3 // 4])
    expect(page.locator("#notes")).to_contain_text("half.gguf lacks")
    drop(page, "whole.gguf", whole)
    expect(page.locator(".subject")).to_contain_text("whole")
    expect(page.locator("main")).not_to_contain_text(" lacks ")


def test_copy_takes_the_command_for_what_was_just_typed(visit):
    page = visit(SMALL)
    settle(page)
    held = []
    page.route("**/api/size", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/size"):
        page.get_by_label("Context", exact=True).fill("8192")
        page.keyboard.press("Enter")
    assert " -c 16384 " in copied(page, page.locator("[data-command=engine] button"))
    assert len(held) == 1  # The page's own answer has not arrived.
    held[0].continue_()


def test_no_secret_reaches_the_address_or_the_link(visit):
    secret = "made-up-9f8e7d6c5b4a"
    page = visit(SMALL)
    for text, mark in [
        (f"ODD_NAME={secret} vllm serve llama-3.2-1b --api-key {secret} --port 9000", "9000"),
        (f"{LOG}main: args: --api-key {secret}\n", "without_log"),
        (f"no-such-engine --key {secret}", "pasted"),
    ]:
        paste(page, text)
        expect(page).to_have_url(re.compile(mark))
        link = copied(page, page.get_by_role("button", name="Copy link"))
        expect(page.locator(".notice")).to_contain_text("might hold a secret")
        for address in (link, page.url):
            assert secret not in address
            assert "_data=" not in address
        expect(page.get_by_role("button", name="Copy link")).to_be_visible()


def test_what_is_not_counted_cannot_be_told(visit):
    page = visit(SMALL)
    paste(page, "vllm serve llama-3.2-1b --max-model-len 4096 --enable-dbo")
    expect(page.locator("#answer h2")).to_have_text("Cannot tell")
    expect(page.locator("#answer .reason")).to_contain_text("--enable-dbo")


def test_a_pasted_error_of_one_line_is_explained(visit):
    page = visit()
    paste(page, "CUDA error: out of memory")
    expect(page.locator("h2 .verdict").first).to_have_text("Out of memory")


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


def test_a_dropped_trace_is_replayed(visit, program):
    trace = "timestamp,input_tokens,output_tokens\n0,900,500\n0.1,300,400\n0.2,2000,100\n"
    page = visit(SMALL)
    drop(page, "trace.csv", trace.encode())
    command = page.locator("[data-command=engine] code").text_content()
    options = f"llama-3.2-1b --gpu rtx3060 --trace - -- {command}"
    peak = program.json("replay", *shlex.split(options), input=trace)["peak"]
    assert peak["queued"] == 1  # Three requests overlap, and there are two slots.
    expect(page.locator("[data-figure=peak] data")).to_have_attribute(
        "value", str(peak["cache_bytes"])
    )
    expect(page.locator("[data-figure=queued] strong")).to_have_text(str(peak["queued"]))
    expect(page.locator("#replay canvas")).to_have_count(2)


def test_the_keyboard_alone_moves_the_answer(visit, program):
    page = visit(SMALL)

    def tab_to(control):
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("(element) => element === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    tab_to(page.get_by_role("radio", name="llama.cpp"))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    tab_to(page.get_by_label("Context", exact=True))
    page.keyboard.type("1.5k\n")
    expect(page.locator("#context-hint")).to_contain_text("Type a whole number")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("16k\n")
    tab_to(page.get_by_label("Sequences, slider"))
    page.keyboard.press("ArrowRight")
    options = "llama-3.2-1b --engine ollama --gpu rtx3060 --context 16k --sequences 3"
    expect_answer(page, program, options)


def test_names_from_a_file_stay_text(visit):
    markup = "<img src=x onerror=alert(1)>"
    config = {"model_type": markup, "num_hidden_layers": 2, "hidden_size": 64, "vocab_size": 9}
    config |= {"num_attention_heads": 4, "intermediate_size": 8, "_name_or_path": markup}
    page = visit("#model=gpt2&engine=formula&context=512")
    drop(page, f"{markup}.json", json.dumps(config).encode())
    expect(page.locator("#notes")).to_contain_text(markup)
    settle(page)
    expect(page.locator("main img")).to_have_count(0)
    line = page.locator("[data-command=kvgauge] code").text_content()
    assert shlex.split(line)[2] == f"{markup}.json"


def test_bad_input_is_refused_in_the_commands_words(visit, program, tmp_path):
    gguf = write_tiny_gguf(tmp_path / "cut.gguf")
    gguf.write_bytes(gguf.read_bytes()[:300])
    page = visit(SMALL)
    drop(page, gguf.name, gguf.read_bytes())
    message = program.run("size", gguf.name, cwd=tmp_path).stderr.removeprefix("kvgauge: ")
    expect(page.locator("[role=alert] > .failure")).to_contain_text(message.strip())
    expect(page.locator("#devices")).to_have_count(0)

    damaged = visit("#model=a.gguf&file=a.gguf&file_data=AAAA")
    expect(damaged.get_by_role("alert")).to_contain_text("This link is damaged")


def catalogue_words(keyword):
    catalogue = (Path(__file__).parents[2] / "core/message/vi.po").read_text()
    texts = re.findall(rf'^{keyword} ((?:".*"\n)+)', catalogue, re.MULTILINE)
    return set(re.findall(r"[^\W\d_]+", re.sub(r"\{.*?\}", "", " ".join(texts)).lower()))


def english_on(page):
    """Texts with two of the catalogue's English words in a row, of which Vietnamese lacks one."""
    english, borrowed = catalogue_words("msgid"), catalogue_words("msgstr")
    texts = page.evaluate(
        """() => [...document.querySelectorAll("body *:not(code, code *, textarea, noscript)")]
            .flatMap((element) => [
                ...[...element.childNodes].filter((n) => n instanceof Text).map((t) => t.data),
                ...["title", "aria-label", "placeholder"].map((n) => element.getAttribute(n) ?? ""),
            ])"""
    )

    def is_english(text):
        words = re.sub(r'".*?"|<.*?>', "_", text).lower().split(" ")
        pairs = ({first, second.rstrip(".,;:")} for first, second in itertools.pairwise(words))
        return any(pair <= english and not pair <= borrowed for pair in pairs)

    return sorted(set(filter(is_english, texts)))


def test_seeded_questions_in_vietnamese_show_no_english(visit, program):
    draw = random.Random(11)
    models = [model["name"] for model in program.json("models")["models"]]
    found = []
    for engine in ["llama.cpp", "ollama", "vllm", "sglang", "transformers", "formula"] * 2:
        page = visit(
            f"#lang=vi&model={draw.choice(models)}&engine={engine}"
            f"&gpu={draw.choice(['rtx3060', 'h100:2', '24GiB', 'rtx4090,rtx3060', 'x9'])}"
            f"&context={draw.choice([4096, 131072])}&sequences={draw.choice([1, 8])}"
        )
        settle(page)
        found += english_on(page)
        page.close()
    page = visit(SMALL + "&lang=vi")
    for name, content in [("a.log", LOG), ("b.log", "CUDA error: out of memory"), ("c.json", "{")]:
        with page.expect_response(lambda reply, name=name: name in (reply.request.post_data or "")):
            drop(page, name, content.encode())
        settle(page)
        found += english_on(page)
    assert sorted(set(found)) == []


@pytest.mark.parametrize("engine", ["llama.cpp", "ollama", "vllm", "sglang", "transformers"])
def test_a_vietnamese_phone_gets_no_english_and_no_sideways_scroll(visit, engine):
    page = visit(
        f"#model=gemma-3-4b&engine={engine}&gpu=rtx3060&context=32768&sequences=8",
        locale="vi-VN",
        color_scheme="dark",
        viewport={"width": 360, "height": 740},
    )
    page.get_by_role("button", name="Thử với trace giả lập").click()
    page.wait_for_selector("#replay :is(canvas, .failure)")
    settle(page)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert english_on(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360
