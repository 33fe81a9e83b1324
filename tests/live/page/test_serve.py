"""What differs where `kvgauge serve` gives the page."""

from playwright.sync_api import expect
from tiny_gguf import write_tiny_gguf

from .driving import FAILED_LOG, SMALL, copied, expect_answer, open_files, paste, settle


def test_reads_only_the_header_of_a_large_gguf(visit, served, program, tmp_path):
    gguf = write_tiny_gguf(tmp_path / "large.gguf")
    with gguf.open("r+b") as file:
        file.truncate(8 << 30)
    page = visit(SMALL, at=served)
    with page.expect_request("**/api/size") as request:
        open_files(page, gguf)
    assert len(request.value.post_data) < 10_000
    expect_answer(page, program, f"{gguf} --gpu rtx3060 --context 4096 --sequences 2")


def test_copy_takes_the_command_for_what_was_just_typed(visit, served):
    page = visit(SMALL, at=served)
    settle(page)
    held = []
    page.route("**/api/size", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/size"):
        page.get_by_label("Context", exact=True).fill("8192")
        page.keyboard.press("Enter")
    assert " -c 16384 " in copied(page, page.locator("[data-command=engine] button"))
    assert len(held) == 1  # The page's own answer has not arrived.
    held[0].continue_()


def test_a_log_and_its_fix_are_answered(visit, served):
    page = visit("#view=why", at=served)
    paste(page, FAILED_LOG)
    page.locator("#fixes button").first.click()
    expect(page.locator("#answer h2")).to_contain_text("Fits")
    expect(page.get_by_role("option", name="This machine's cards")).to_have_count(1)
