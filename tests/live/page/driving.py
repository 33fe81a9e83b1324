"""What a reader does on the page, and the inputs that several tests give it."""

import base64
import re
import shlex

from playwright.sync_api import expect

SMALL = "#model=llama-3.2-1b&engine=llama.cpp&gpu=rtx3060&context=4096&sequences=2"
SMALL_OPTIONS = "llama-3.2-1b --engine llama.cpp --gpu rtx3060 --context 4096 --sequences 2"
LOG = "llama_context: n_ctx = 4096\nllama_kv_cache:        CPU KV buffer size =   512.00 MiB\n"
# Llama 3.1 8B in a file that is not here, with 16 GiB of cache for a card of 12.
FAILED_LOG = """\
llama_model_load_from_file_impl: using device CUDA0 (NVIDIA GeForce RTX 3060) - 11500 MiB free
llama_model_loader: loaded meta data with 7 key-value pairs from /gone/m.gguf (version GGUF V3)
llama_model_loader: - kv   0:          general.architecture str              = llama
llama_model_loader: - kv   1:             llama.block_count u32              = 32
llama_model_loader: - kv   2:          llama.context_length u32              = 131072
llama_model_loader: - kv   3:        llama.embedding_length u32              = 4096
llama_model_loader: - kv   4:     llama.feed_forward_length u32              = 14336
llama_model_loader: - kv   5:    llama.attention.head_count u32              = 32
llama_model_loader: - kv   6: llama.attention.head_count_kv u32              = 8
print_info: file type   = Q4_K - Medium
print_info: file size   = 4.58 GiB (4.89 BPW)
print_info: n_vocab     = 128256
load_tensors: offloaded 33/33 layers to GPU
load_tensors:        CUDA0 model buffer size =  4403.49 MiB
llama_context: n_seq_max     = 1
llama_context: n_ctx         = 131072
ggml_backend_cuda_buffer_type_alloc_buffer: allocating 16384.00 MiB on device 0: \
cudaMalloc failed: out of memory
"""
TRACE = "timestamp,input_tokens,output_tokens\n0,900,500\n0.1,300,400\n0.2,2000,100\n"
OFFERS = "name,card,count,price\n<b>one,h100,1,2.5\nslow,l4,1,0.3\n"
COMPOSE = """\
services:
  chat:
    image: vllm/vllm-openai
    command: --model llama-3.1-8b --max-model-len 8192
  large:
    image: ghcr.io/ggml-org/llama.cpp:server-cuda
    command: -m llama-3.3-70b -c 4096 -ngl 99
    profiles: [large]
"""
SECTIONS = ["memory", "limits", "plans", "engines", "traffic", "method"]


def settle(page):
    """Waits until nothing has been at work for a few frames, since one answer leads to the next."""
    assert page.evaluate(
        """async () => {
            const end = performance.now() + 60_000;
            for (let calm = 0; calm < 4; ) {
                if (performance.now() > end) return false;
                await new Promise(calm ? requestAnimationFrame : (done) => setTimeout(done, 30));
                calm = document.querySelector("[aria-busy=true]") ? 0 : calm + 1;
            }
            return true;
        }"""
    )


def open_view(page, name):
    page.locator(f".questions [data-view={name}]").click()
    settle(page)


def open_section(page, name):
    page.locator(f"[data-section={name}]").click()
    settle(page)


def copied(page, button):
    page.evaluate("navigator.clipboard.writeText('')")
    button.click()
    expect(page.get_by_role("button", name=re.compile("Copied|Đã chép"))).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def drop(page, files):
    """`files` gives the text or the bytes of each by its name."""
    encoded = {
        name: base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
        for name, content in files.items()
    }
    page.evaluate(
        """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, base64] of Object.entries(files)) {
                const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
                dataTransfer.items.add(new File([bytes], name));
            }
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        encoded,
    )
    settle(page)


def open_files(page, *paths):
    page.locator(".controls input[type=file]").first.set_input_files(paths)
    settle(page)


def paste(page, text):
    page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    page.locator(".paste input, #log-text").press("ControlOrMeta+v")
    settle(page)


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
