"""What the page has for someone who is learning the method, and its commands for PowerShell."""

import shlex

from playwright.sync_api import expect

from .driving import SMALL, SMALL_OPTIONS, open_section, settle

WINDOWS = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"


def test_a_model_described_by_hand_has_its_formula_filled_in(visit, program):
    page = visit(SMALL)
    page.get_by_role("button", name="Describe a model by hand").click()
    panel = page.locator("#by-hand")
    expect(panel.get_by_label("Layers", exact=True)).to_be_focused()
    panel.get_by_label("Sliding-window layers").fill("24")
    page.keyboard.press("Tab")
    # 2 x 8 heads x 256 x 2 bytes x (24 layers x 32,768 + 24 layers x 1,024)
    expect(panel).to_contain_text("6,643,777,536 bytes")
    expect(panel.locator(".product")).to_contain_text(["1,024 positions", "32,768 positions"])
    line = panel.locator("[data-command] code").text_content()
    assert program.json(*shlex.split(line)[1:])["cache"]["kv_bytes"] == 6_643_777_536

    panel.get_by_label("Sliding-window layers").fill("49")
    page.keyboard.press("Tab")
    expect(panel.locator(".failure")).to_contain_text("from 0 to 48")


def test_engines_and_kinds_of_cache_stand_side_by_side_in_exact_bytes(visit, program):
    page = visit(SMALL)
    open_section(page, "engines")
    own = program.json("size", *SMALL_OPTIONS.split())["cache"]["kv_bytes"]
    expect(page.locator(".engines li", has_text="llama.cpp").first).to_contain_text(f"{own:,}")

    page.get_by_label("Tokens really used").fill("1000")
    page.keyboard.press("Tab")
    options = "llama-3.2-1b --gpu rtx3060 --context 4096 --input 1000 --sequences 2 --cache all"
    rows = program.json("size", *options.split())["rows"]
    assert len({row["cache"]["kv_bytes"] for row in rows}) == 3
    for row in rows:
        shown = page.locator(f"[data-cache={row['cache_kind']}]")
        expect(shown).to_contain_text(f"{row['cache']['kv_bytes']:,} bytes")
        expect(shown.locator(".call code")).to_have_text(row["call"])


def test_commands_follow_the_system_and_then_the_readers_choice(visit):
    link = "#model=qwen3-8b&engine=ollama&gpu=rtx4090,rtx3060&context=8192"
    page = visit(link, user_agent=WINDOWS)
    engine, own = (page.locator(f"[data-command={name}]") for name in ("engine", "kvgauge"))
    expect(engine).to_contain_text("$env:OLLAMA_CONTEXT_LENGTH = '8192'")
    expect(own).to_contain_text("--gpu 'rtx4090,rtx3060'")

    engine.get_by_label("Shell").select_option("posix")
    expect(own).to_contain_text("--gpu rtx4090,rtx3060")
    page.reload()
    settle(page)
    expect(engine).to_contain_text("OLLAMA_CONTEXT_LENGTH=8192 ")
