# The README's commands. The build itself is CMake's: see CMakePresets.json.

.PHONY: build run check test install deb page npm clean

PREFIX ?= /usr/local

build:
	scripts/setup
	cmake --preset release $(CMAKE_OPTIONS)
	cmake --build --preset release --target kvgauge_program kvgauge_manuals

run: build
	build/kvgauge size gemma-3-12b --weights Q4_K_M --gpu rtx4090 --context 32k --sequences 4

check:
	scripts/setup
	cmake --preset release $(CMAKE_OPTIONS)
	cmake --build --preset release
	ctest --preset release --parallel $(shell nproc)
	cmake --build --preset release --target kvgauge_crate_tests

test:
	scripts/setup tests
	$(MAKE) check CMAKE_OPTIONS="-DKVGAUGE_PYTHON=ON $(CMAKE_OPTIONS)"
	if [ -d .wasm ]; then $(MAKE) page npm; fi
	.venv/bin/pytest -rs tests

install: build
	cmake --install build --prefix $(PREFIX)

deb: build
	cpack --config build/CPackConfig.cmake -B dist

page npm:
	scripts/setup wasm
	cmake --preset wasm $(CMAKE_OPTIONS)
	cmake --build --preset wasm --target kvgauge_$@

clean:
	rm -rf build build-wasm build-dev build-sanitize build-cargo dist
