"""The figures on the page are those of the command."""

import re
import shlex

import pytest
from playwright.sync_api import expect
from tiny_gguf import write_tiny_gguf

from .driving import (
    OFFERS,
    SMALL,
    SMALL_OPTIONS,
    copied,
    drop,
    expect_answer,
    open_section,
    open_view,
    paste,
    settle,
)

EXAMPLE = (
    "gemma-3-12b --engine llama.cpp --weights Q4_K_M --gpu rtx4090 --context 32k --sequences 4"
)


def test_the_worked_example_has_every_picture(visit, program):
    page = visit()
    open_view(page, "fit")
    answer = expect_answer(page, program, EXAMPLE)
    expect(page.locator("#answer h2")).to_have_text("Fits")

    printed = program.run("size", "--detail", *shlex.split(EXAMPLE)).stdout
    for size in page.locator(".place .amount").all_text_contents():
        assert f" {size}" in printed
    open_section(page, "method")
    for group, shown in zip(
        answer["cache"]["groups"], page.locator("#working .product").all(), strict=True
    ):
        expect(shown).to_have_text("= " + group["working"].replace(" x ", " \u00d7 "))

    open_section(page, "limits")
    fit = program.json("fit", *shlex.split(EXAMPLE))
    longest = f"{fit['longest_context']['value']:,}"
    expect(page.get_by_role("button", name="Longest context, for 4 sequences")).to_contain_text(
        longest
    )
    for section, panel in [
        ("limits", "curve"),
        ("limits", "frontier"),
        ("memory", "devices"),
        ("engines", "engines"),
        ("method", "layers"),
    ]:
        open_section(page, section)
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
    open_view(page, "fit")
    verdict = page.locator("#answer h2")
    page.get_by_label("Model", exact=True).select_option("qwen3-8b")
    options = "--engine llama.cpp --context 32k --sequences 4 --gpu"
    expect_answer(page, program, f"qwen3-8b --weights Q4_K_M {options} rtx4090")

    page.get_by_label("Card", exact=True).select_option("rtx3060")
    over = expect_answer(page, program, f"qwen3-8b --weights Q4_K_M {options} rtx3060")
    expect(verdict).to_have_text("Does not fit")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#fixes button").nth(3)).to_be_focused()
    for part, key in [("button > code", "summary"), (".whole-command", "command")]:
        expect(page.locator(f"#fixes {part}")).to_have_text([fix[key] for fix in over["fixes"]])

    for index, fix in enumerate(over["fixes"]):
        page.locator("#fixes button").nth(index).click()
        assert expect_answer(page, program, shlex.join(fix["arguments"]))["fits"]
        expect(verdict).to_have_text(re.compile("^(Fits|Spills)"))
        expect(page.locator("#answer")).to_be_focused()
        page.go_back()
        expect(verdict).to_have_text("Does not fit")

    gguf = write_tiny_gguf(tmp_path / "tiny.gguf", trained_length=32768)
    drop(page, {gguf.name: gguf.read_bytes()})
    expect_answer(page, program, f"tiny.gguf {options} rtx3060", cwd=tmp_path)

    open_section(page, "method")
    # 1 KiB a position x 32,768 positions x 4 sequences
    expect(page.locator("#working .hint")).to_contain_text("134,217,728 bytes")
    page.get_by_role("button", name="Tiếng Việt").click()
    expect(verdict).to_have_text("Đủ bộ nhớ")
    expect(page.locator("#working .hint")).to_contain_text("134.217.728 byte")
    open_section(page, "memory")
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
    offers.write_text(OFFERS)
    page = visit("#model=llama-3.1-8b&engine=vllm&gpu=h100&context=2048&sequences=20&min_speed=40")
    open_section(page, "plans")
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
    open_section(page, "limits")
    page.locator("#frontier").get_by_role("button", name=button).click()
    open_section(page, "memory")
    assert expect_answer(page, program, shlex.join(setup["arguments"]))["fits"]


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
    open_section(page, "limits")
    expect(page.locator("#curve")).to_contain_text(fullest["name"])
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


def test_what_is_not_counted_cannot_be_told(visit):
    page = visit(SMALL)
    paste(page, "vllm serve llama-3.2-1b --max-model-len 4096 --enable-dbo")
    expect(page.locator("#answer h2")).to_have_text("Cannot tell")
    expect(page.locator("#answer .reason")).to_contain_text("--enable-dbo")


def test_two_kinds_of_card_keep_their_names(visit):
    page = visit("#model=llama-3.1-8b&engine=vllm&gpu=h100-pcie,h800-pcie&context=4096")
    expect(page.locator(".place summary")).to_contain_text(["H100", "H800"])


def test_the_curve_shows_where_ollama_spills(visit):
    page = visit("#model=llama-3.1-8b&engine=ollama&weights=Q4_K_M&gpu=rtx3060&context=32768")
    open_section(page, "limits")
    expect(page.locator("[data-figure=spill]")).to_contain_text("layers on the CPU")


def test_the_hosts_memory_does_not_end_the_suggestions(visit):
    page = visit(f"#model=llama-3.2-1b&engine=vllm&context=4096&ram={64 << 30}")
    expect(page.locator("#plans tbody tr").nth(2)).to_be_visible()


def test_any_option_can_be_typed_and_removed(visit, program):
    page = visit(SMALL)
    page.get_by_text("More settings").click()
    page.get_by_label("Any other option").fill("--beams=2")
    page.keyboard.press("Enter")
    expect_answer(page, program, f"{SMALL_OPTIONS} --beams 2")
    expect(page.locator("[data-command=kvgauge]")).to_contain_text("--beams 2")
    page.get_by_role("button", name="Remove --beams 2").click()
    expect_answer(page, program, SMALL_OPTIONS)
