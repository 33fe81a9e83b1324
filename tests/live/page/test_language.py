"""In Vietnamese the page leaves no English, and still fits a phone."""

import functools
import itertools
import os
import random
import re
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect

from .driving import (
    COMPOSE,
    FAILED_LOG,
    LOG,
    OFFERS,
    SECTIONS,
    SMALL,
    TRACE,
    drop,
    open_section,
    settle,
)

QUESTIONS = 50 * int(os.environ.get("KVGAUGE_ROUNDS", "1"))
ENGINES = ["llama.cpp", "ollama", "lmstudio", "mlx", "vllm", "sglang", "transformers", "formula"]
CARDS = ["rtx3060", "rtx4090", "h100:2", "24GiB", "rtx4090,rtx3060", "m4-max-36gb", "", "x9"]
COMMANDS = [
    "vllm serve {model} --max-model-len {context} -tp 3",
    "vllm serve {model} --enable-dbo --kv-cache-dtype fp8",
    "llama-server -m {model} -c {context} -np 4 -ngl 20 -ctk q8_0",
    "llama-server -m /models/{model}.gguf --no-such-flag",
    "OLLAMA_NUM_PARALLEL=4 ollama run {model}",
    "python -m sglang.launch_server --model-path {model} --mem-fraction-static 0.3",
]
FILES = [LOG, FAILED_LOG, "CUDA error: out of memory", "{", "", "Chào bạn.", "<html>"]
FILES += [TRACE, TRACE + "x,y\n", OFFERS, OFFERS + "a,x9,1,2\n", COMPOSE, "input_tokens\n5\n"]


@functools.cache
def catalogue_words(keyword):
    catalogue = (Path(__file__).parents[3] / "core/message/vi.po").read_text()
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


def test_another_language_asks_again(visit, program):
    page = visit(SMALL.replace("rtx3060", "2GiB"))
    page.get_by_role("button", name="Tiếng Việt").click()
    options = "llama-3.2-1b --engine llama.cpp --gpu 2GiB --context 4096 --sequences 2"
    reasons = [program.json("size", *options.split(), "--lang", x)["reason"] for x in ("en", "vi")]
    assert reasons[0] != reasons[1]
    expect(page.locator("#answer .reason")).to_contain_text(reasons[1])


def seeded_link(draw, models):
    """Mostly the second question, with any one section. Some are refused."""
    gpu, model, context = draw.choice(CARDS), draw.choice(models), draw.choice([4096, 131072])
    fields = {"lang": "vi", "gpu": gpu, "section": draw.choice(SECTIONS)}
    kind = draw.random()
    if kind < 0.08:
        fields |= {"view": "run", "for": draw.choice(["chat", "code", "vision", "embedding"])}
    elif kind < 0.25:
        fields["command"] = draw.choice(COMMANDS).format(model=model, context=context)
    else:
        fields |= {"model": model if kind < 0.97 else "x9", "engine": draw.choice(ENGINES)}
        fields |= {"context": context, "sequences": draw.choice([1, 1, 8])}
        fields["weights"] = draw.choice(["", "", "Q4_K_M", "awq"])
    if draw.random() < 0.2:
        fields["ram"] = 32 << 30
    return "#" + urlencode({name: value for name, value in fields.items() if value})


def test_seeded_questions_in_vietnamese_show_no_english(visit, program):
    draw = random.Random(11)
    models = [model["name"] for model in program.json("models")["models"]]
    page = visit(SMALL + "&lang=vi")
    found, verdicts = {}, set()
    for number in range(QUESTIONS):
        link = seeded_link(draw, models)
        page.evaluate("(link) => { location.hash = link }", link)
        if number % 4 == 3:
            settle(page)
            drop(page, {"a.txt": FILES[number // 4 % len(FILES)]})
        settle(page)
        verdicts.add(page.locator("#answer").text_content()[:12])
        found |= dict.fromkeys(english_on(page), link)
    assert found == {}
    assert len(verdicts) > 5  # The page did follow the questions.


def overflowing(page):
    """What sticks out of its box. Only a table may scroll sideways."""
    return page.evaluate(
        """() => [...document.querySelectorAll("html, .panel, .controls, td, .tile, button")]
            .filter((box) => box.clientWidth > 0 && box.scrollWidth > box.clientWidth + 1)
            .map((box) => box.textContent.slice(0, 60))"""
    )


def test_a_vietnamese_phone_gets_no_english_and_nothing_overflows(visit):
    page = visit(locale="vi-VN", color_scheme="dark", viewport={"width": 360, "height": 740})
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    def look():
        settle(page)
        assert (overflowing(page), english_on(page)) == ([], [])

    look()
    link = "#model=gemma-3-4b&engine=ollama&gpu=rtx3060&context=131072&sequences=8"
    page.evaluate("(link) => { location.hash = link }", link)
    for section in SECTIONS:
        open_section(page, section)
        look()
    for content in (TRACE, FAILED_LOG, COMPOSE):
        drop(page, {"a.txt": content})
        look()
