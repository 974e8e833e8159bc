#!/usr/bin/env python3
"""Compiles the CUDA C peers of the workloads, java/bench/cuda/NAME.cu, to FOLDER/NAME.ptx with NVRTC."""

import argparse
import ctypes
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "java/bench/cuda"
NVIDIA_TOOLS = ROOT / "target/nvidia"


class Nvrtc:
    def __init__(self, nvidia_tools: Path) -> None:
        libraries = sorted((nvidia_tools / "lib").glob("libnvrtc.so*"))
        if not libraries:
            raise SystemExit(f"{nvidia_tools}/lib has no NVRTC; run make nvidia-tools")
        # NVRTC opens this one by its bare name, which finds a copy that is already loaded.
        for builtins in (nvidia_tools / "lib").glob("libnvrtc-builtins.so*"):
            ctypes.CDLL(str(builtins))
        self.library = ctypes.CDLL(str(libraries[0]))

    def compile_peer(self, name: str, capability: int) -> str:
        """Returns the PTX. Multiplications and additions stay apart, as they must in Java."""
        source = PEERS / f"{name}.cu"
        options = (ctypes.c_char_p * 2)(b"--fmad=false", b"--gpu-architecture=compute_%d" % capability)
        program = ctypes.c_void_p()
        self.call("nvrtcCreateProgram", ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
        try:
            if self.library.nvrtcCompileProgram(program, len(options), options) != 0:
                raise SystemExit(self.text_of(program, "nvrtcGetProgramLog"))
            return self.text_of(program, "nvrtcGetPTX")
        finally:
            self.call("nvrtcDestroyProgram", ctypes.byref(program))

    def text_of(self, program: ctypes.c_void_p, getter: str) -> str:
        size = ctypes.c_size_t()
        self.call(f"{getter}Size", program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        self.call(getter, program, text)
        return text.value.decode()

    def call(self, function: str, *arguments: object) -> None:
        status = self.library[function](*arguments)
        if status != 0:
            raise SystemExit(f"{function} failed with status {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--capability", type=int, default=75, help="the oldest card that must run them (default: 75)")
    parser.add_argument("--nvidia", type=Path, default=NVIDIA_TOOLS, help="where make nvidia-tools installed")
    arguments = parser.parse_args()
    nvrtc = Nvrtc(arguments.nvidia)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for source in sorted(PEERS.glob("*.cu")):
        (arguments.folder / f"{source.stem}.ptx").write_text(nvrtc.compile_peer(source.stem, arguments.capability))


if __name__ == "__main__":
    main()
