"""The page from a plain file server, with no kvgauge running, in Chromium and in Firefox."""

import itertools
import json
import os
import re
import shlex
from pathlib import Path

import gguf
import numpy as np
import pytest
from playwright.sync_api import expect

from .driving import (
    COMPOSE,
    FAILED_LOG,
    SECTIONS,
    SMALL,
    SMALL_OPTIONS,
    TRACE,
    drop,
    expect_answer,
    open_files,
    open_section,
    open_view,
    settle,
)

AXE = Path(__file__).parents[3] / "fronts/page/node_modules/axe-core/axe.min.js"
MARK = "private-7f3a9c"

pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"])


@pytest.fixture
def site(host_static):
    with host_static() as server:
        yield server


def write_sparse_gguf(path):
    """The shape of Llama 3.2 3B in f16, 6 GiB long. Only its header takes room on the disk."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(MARK)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_context_length(131072)
    writer.add_block_count(28)
    writer.add_embedding_length(3072)
    writer.add_feed_forward_length(8192)
    writer.add_head_count(24)
    writer.add_head_count_kv(8)
    writer.add_token_list([f"token{number}" for number in range(128256)])
    shapes = {"token_embd": (128256, 3072)}
    rows = {"attn_q": 3072, "attn_k": 1024, "attn_v": 1024, "attn_output": 3072}
    for layer, (name, count) in itertools.product(
        range(28), (rows | dict.fromkeys(["ffn_gate", "ffn_up"], 8192)).items()
    ):
        shapes[f"blk.{layer}.{name}"] = (count, 3072)
        shapes[f"blk.{layer}.ffn_down"] = (3072, 8192)
    for name, (count, width) in shapes.items():
        writer.add_tensor_info(f"{name}.weight", (count, width), np.dtype("f2"), 2 * count * width)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    weights = sum(2 * count * width for count, width in shapes.values())
    os.truncate(path, -(-path.stat().st_size // 32) * 32 + weights)
    assert weights > 5 << 30
    return path


@pytest.fixture(scope="module")
def large_gguf(tmp_path_factory):
    return write_sparse_gguf(tmp_path_factory.mktemp("model") / f"{MARK}-F16.gguf")


def test_the_three_questions_are_answered_and_no_file_is_sent(
    visit, site, hub, program, browser, large_gguf, tmp_path, monkeypatch
):
    monkeypatch.delenv("KVGAUGE_TODAY")  # The page goes by the real clock.
    page = visit(at=site.page, browser=browser)
    expect(page.locator(".questions strong")).to_have_text(
        ["What can I run?", "Will this fit, and how fast?", "Why did it run out of memory?"]
    )
    page.get_by_label("Card", exact=True).select_option("rtx3060")
    picks = program.json("fit", "--gpu", "rtx3060")["models"]
    expect(page.locator(".pick code")).to_have_text([pick["command"] for pick in picks])

    page.get_by_role("button", name="See how").first.click()
    speed = expect_answer(page, program, shlex.join(picks[0]["arguments"]))["speed"]
    shown = page.locator("#answer [data-figure=decode] data").get_attribute("value")
    assert float(shown) == pytest.approx(speed["decode"]["value"])

    page.evaluate("(link) => { location.hash = link }", SMALL)
    expect_answer(page, program, SMALL_OPTIONS)
    open_files(page, large_gguf)
    expect_answer(page, program, SMALL_OPTIONS.replace("llama-3.2-1b", str(large_gguf)))
    expect(page.locator("#answer .warning")).to_have_count(0)

    (tmp_path / f"{MARK}.csv").write_text(TRACE)
    open_files(page, tmp_path / f"{MARK}.csv")
    expect(page.locator("[data-figure=queued] strong")).to_have_text("1")

    open_view(page, "why")
    log = FAILED_LOG.replace("gone", MARK)
    page.get_by_label("Log or error").fill(log)
    page.get_by_role("button", name="Explain it").click()
    failure = program.run("explain", "--json", "-", input=log).stdout
    expect(page.locator("#answer .reason")).to_contain_text(json.loads(failure)["failure"]["cause"])
    page.locator("#fixes button").first.click()
    expect(page.locator("#answer h2")).to_contain_text("Fits")

    # `visit` has seen to it that the page asked no third host.
    assert hub.seen == []
    own_file = r"/favicon.ico|/tools/kvgauge/([a-z]+\.[a-z]+(\?[0-9a-f]{12})?)?"
    for seen in site.seen:
        assert (seen.method, seen.body) == ("GET", b"")
        assert re.fullmatch(own_file, seen.path)
        assert MARK not in str(seen.headers)


def test_a_hub_id_is_read_by_ranges_and_the_wait_shows(
    visit, site, hub, program, browser, large_gguf
):
    hub.files = [large_gguf]
    page = visit(SMALL, at=site.page, browser=browser)
    hub.open.clear()
    link = SMALL.replace("llama-3.2-1b", "org/tuned-GGUF:F16")
    page.evaluate("(link) => { location.hash = link }", link)
    expect(page.locator(".busy")).to_have_css("opacity", "1")
    hub.open.set()
    expect_answer(page, program, SMALL_OPTIONS.replace("llama-3.2-1b", str(large_gguf)))
    expect(page.locator(".busy")).to_have_count(0)
    assert 0 < hub.sent < 32 << 20


def test_it_works_offline_after_one_visit(visit, site, program, browser):
    page = visit(SMALL, at=site.page, browser=browser)
    page.evaluate("async () => { await navigator.serviceWorker.ready }")
    site.stop()
    again = page.context.new_page()
    again.goto(site.page + SMALL.replace("llama-3.2-1b", "qwen3-8b"))
    expect_answer(again, program, SMALL_OPTIONS.replace("llama-3.2-1b", "qwen3-8b"))


def test_axe_finds_no_serious_fault(visit, site, browser):
    if not AXE.exists():
        pytest.skip("axe-core is missing: run scripts/setup tests")
    page = visit(at=site.page, browser=browser)
    page.evaluate(f"() => {{ {AXE.read_text()} }}")
    faults = set()

    def look():
        settle(page)
        faults.update(
            page.evaluate(
                """async () => (await axe.run({ resultTypes: ["violations"] })).violations
                    .filter(({ impact }) => ["serious", "critical"].includes(impact))
                    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))"""
            )
        )

    def look_in_both_themes():
        look()
        page.get_by_role("button", name="Dark theme").click()
        look()

    look_in_both_themes()
    link = "#model=qwen3-14b&engine=llama.cpp&weights=Q4_K_M&gpu=rtx3060&context=32768"
    page.evaluate("(link) => { location.hash = link }", link)
    look_in_both_themes()
    for section in SECTIONS[1:]:
        open_section(page, section)
        look()
    for content in (TRACE, COMPOSE, FAILED_LOG, "Hello."):
        drop(page, {"a.txt": content})
        look()
    assert faults == set()
