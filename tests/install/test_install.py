import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(program, tmp_path_factory):
    """An installation that was moved after it was made."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", program.path.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_a_small_project_builds_against_the_installed_library(prefix, tmp_path):
    run("cmake", "-S", HERE / "consumer", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    # 2 x 32 layers x 8 heads x 128 x 2 bytes x 8,192 positions x 4 sequences
    assert run(tmp_path / "consumer").startswith("4294967296 bytes\n")


def test_each_installed_header_stands_alone(prefix):
    headers = sorted((prefix / "include/kvgauge").iterdir())
    assert headers
    run("c++", "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", "-xc++", *headers)


def test_bash_completes_with_the_installed_script(prefix):
    script = """
        source "$1/share/bash-completion/completions/kvgauge"
        COMP_WORDS=(kvgauge size qwen3-8b --engine sg) COMP_CWORD=4
        _kvgauge "$1/bin/kvgauge"
        echo "${COMPREPLY[@]}"
    """
    assert run("bash", "-c", script, "bash", prefix) == "sglang\n"


def test_the_deb_holds_the_program_and_names_what_it_needs(program, tmp_path):
    run("cpack", "--config", program.path.parent / "CPackConfig.cmake", "-B", tmp_path)
    (deb,) = tmp_path.glob("kvgauge_*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert "libcurl4" in depends and "libcsv" in depends and "-dev" not in depends

    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert ".SS size" in (usr / "share/man/man1/kvgauge.1").read_text()
    assert not (usr / "include").exists()
    assert "FITS" in run(usr / "bin/kvgauge", "size", "qwen3-8b", "--gpu", "h100")
    (tmp_path / "tokenizer.json").write_text(
        '{"model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}}'
    )
    (tmp_path / "r.jsonl").write_text('{"prompt": "aaa"}')
    assert "1 request" in run(
        usr / "bin/kvgauge", "count", "tokenizer.json", "r.jsonl", cwd=tmp_path
    )


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal_yields_to_no_color(program, no_color, coloured):
    words = [program.path, "size", "qwen3-8b", "--gpu", "h100"]
    variables = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    ours, theirs = os.openpty()
    subprocess.run(words, stdout=theirs, env=variables, check=True, timeout=60)
    os.close(theirs)
    with open(ours, "rb") as terminal:
        first_line = terminal.readline()

    assert b"FITS" in first_line
    assert (b"\033[" in first_line) == coloured
    assert "\033" not in run(*words, env=variables)
