"""Links, reloading, Back and the keyboard."""

import re

import pytest
from playwright.sync_api import expect

from .driving import (
    FAILED_LOG,
    LOG,
    SMALL,
    SMALL_OPTIONS,
    copied,
    drop,
    expect_answer,
    open_files,
    open_view,
    paste,
    settle,
)


def test_no_secret_reaches_the_address_or_the_link(visit):
    secret = "made-up-9f8e7d6c5b4a"
    page = visit(SMALL)
    for text, mark in [
        (f"ODD_NAME={secret} vllm serve llama-3.2-1b --api-key {secret} --port 9000", "9000"),
        (f"vllm serve no-such-model --api-key {secret}", "gpu=rtx3060&pasted"),
        (f"{LOG}main: args: --api-key {secret}\n", "without_files"),
    ]:
        paste(page, text)
        expect(page).to_have_url(re.compile(mark))
        link = copied(page, page.get_by_role("button", name="Copy link"))
        expect(page.locator(".notice")).to_contain_text("might hold a secret")
        for address in (link, page.url):
            assert secret not in address
            assert "_data=" not in address
        expect(page.get_by_role("button", name="Copy link")).to_be_visible()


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


def test_back_undoes_a_change_of_engine_and_of_question(visit, program):
    page = visit(SMALL)
    page.get_by_role("radio", name="Ollama").check()
    open_view(page, "why")
    page.go_back()
    expect_answer(page, program, SMALL_OPTIONS.replace("llama.cpp", "ollama"))
    page.go_back()
    expect_answer(page, program, SMALL_OPTIONS)


def reload(page, mark):
    expect(page).to_have_url(re.compile(mark))
    page.reload()
    settle(page)


def test_a_reload_keeps_a_log_and_a_trace(visit):
    page = visit(SMALL)
    drop(page, {"trace.jsonl": '{"timestamp": 0, "input_length": 90, "output_length": 5}\n'})
    reload(page, "without_files")
    expect(page.locator("[data-figure=resident] strong")).to_have_text("1")
    paste(page, FAILED_LOG)
    reload(page, "view=why")
    expect(page.locator("#answer h2")).to_have_text("The server did not start")
    expect(page.locator(".notice")).to_have_count(0)


def test_a_log_that_a_reload_loses_is_asked_for_again(visit, tmp_path):
    log = tmp_path / "long.log"
    log.write_text(f"{'step done ' * 100}\n" * 3000 + FAILED_LOG)
    page = visit(SMALL)
    open_files(page, log)
    expect(page.locator("#answer h2")).to_have_text("The server did not start")
    reload(page, "view=why")
    expect(page.locator(".notice")).to_contain_text("Open them again")
    expect(page.locator("#answer h2")).to_have_text("Paste what the server printed")


def test_showing_more_keeps_the_focus(visit):
    page = visit(SMALL + "&section=plans")
    page.get_by_role("button", name="Show every card").press("Enter")
    settle(page)
    expect(page.get_by_role("button", name="Show fewer")).to_be_focused()
