#!/usr/bin/env python3
"""Compares the machine code of Sunda's kernels for sm_90 with that of the same kernels in CUDA C. Needs no card.

FOLDER holds Sunda's PTX for each workload, as NAME.ptx or as the one .ptx file in NAME/. Of several modules in a file
the first is measured. hot_path.py defines what is counted. The status is 1 if a workload misses its target.
"""

import argparse
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compile_peers import NVIDIA_TOOLS, Nvrtc
from hot_path import HotPath, find_hot_path

CAPABILITY = 90
TARGET_RATIO = 1.15

# The instruction that occurs once in each round of the innermost source loop, or None if there is no loop.
MARKERS = {
    "saxpy": None,
    "mandelbrot": r"FSETP",
    "nbody": r"MUFU\.RSQ",
    "matmul": r"FMUL ",
    "blackScholes": None,
    "convolve": r"FMUL ",
    "kmeans": r"FMUL ",
    "haversine": None,
    "hashMix": r"SHF\.R\.U32\.HI \S+ RZ, 0x10,",
    "spmv": r"DMUL",
    "monteCarlo": r"FSETP",
    # A sphere's root, or the floor's quotient.
    "raytrace": r"MUFU",
}

# The same for the two plain products of 4,096 a side, and the least share of their hot loops that is arithmetic.
PRODUCTS = {"fused": r"FFMA ", "unfused": r"FMUL "}
TARGET_SHARE = 0.75

ROW = "{:<13} {:<7} {:>9} {:>7}  {:<11} {:>6} {:>15} {:>6}  {}"
LEGEND = """
spilled  bytes of spill stores and loads
path     one turn of the hot loop, or the whole kernel if no loop is left, and the source rounds that it makes
checks   branches on that path to code that records an exit
a round  instructions on the path, for each round; where it branches, the shortest and the longest way
ratio    of the longest ways; in brackets if only one side has a loop, since the other then counts its set-up too"""


@dataclass(frozen=True)
class MachineCode:
    registers: int
    spilled_bytes: int
    hot: HotPath

    def per_round(self) -> float:
        return self.hot.per_round(self.hot.longest)

    def cells(self) -> list[object]:
        path = f"{'loop' if self.hot.is_loop else 'kernel'} x{self.hot.rounds}"
        least, most = self.hot.per_round(self.hot.shortest), self.per_round()
        count = f"{most:.2f}" if least == most else f"{least:.2f}-{most:.2f}"
        return [self.registers, self.spilled_bytes, path, self.hot.checks, count]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr}")
    return result


def assemble(ptx: str, marker: str | None, nvidia_tools: Path) -> MachineCode:
    with tempfile.TemporaryDirectory() as scratch:
        source, binary = Path(scratch, "kernel.ptx"), Path(scratch, "kernel.cubin")
        source.write_text(ptx)
        report = run(nvidia_tools / "bin/ptxas", "-v", f"-arch=sm_{CAPABILITY}", source, "-o", binary).stderr
        listing = run(nvidia_tools / "bin/nvdisasm", "--print-code", binary).stdout
    registers = max(map(int, re.findall(r"Used (\d+) registers", report)))
    spilled_bytes = sum(map(int, re.findall(r"(\d+) bytes spill", report)))
    return MachineCode(registers, spilled_bytes, find_hot_path(listing, marker))


def first_module(folder: Path, name: str) -> str | None:
    files = [*folder.glob(f"{name}.ptx"), *folder.glob(f"{name}/*.ptx")]
    if len(files) > 1:
        raise SystemExit(f"{folder} has {len(files)} files for {name}")
    return ".version".join(re.split(r"^\.version", files[0].read_text(), flags=re.MULTILINE)[:2]) if files else None


def judge_product(name: str, code: MachineCode) -> bool:
    """Prints its line, and returns False if it misses its target."""
    arithmetic = sum(bool(re.match(r"F(FMA|MUL|ADD) ", each.text)) for each in code.hot.longest)
    share = arithmetic / len(code.hot.longest)
    is_met = code.hot.is_loop and share >= TARGET_SHARE and code.spilled_bytes == 0
    print(
        f"The {name} product: {code.registers} registers, {code.spilled_bytes} bytes spilled, and {share:.0%} of its"
        f" hot loop is arithmetic (target {TARGET_SHARE:.0%}): {'met' if is_met else 'MISSED'}"
    )
    return is_met


def compare(name: str, sunda: MachineCode, peer: MachineCode) -> bool:
    """Prints the workload's two rows, and returns False if it misses its target."""
    ratio = sunda.per_round() / peer.per_round()
    is_comparable = sunda.hot.is_loop == peer.hot.is_loop
    is_met = is_comparable and ratio <= TARGET_RATIO and sunda.spilled_bytes == 0
    print(ROW.format(name, "CUDA C", *peer.cells(), "", "").rstrip())
    shown = f"{ratio:.2f}" if is_comparable else f"({ratio:.2f})"
    print(ROW.format("", "Sunda", *sunda.cells(), shown, "met" if is_met else "MISSED"))
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("workloads", nargs="*", help=f"some of {', '.join(MARKERS)} (default: all)")
    parser.add_argument("--show", action="store_true", help="list the instructions that were counted")
    parser.add_argument("--nvidia", type=Path, default=NVIDIA_TOOLS, help="where make nvidia-tools installed")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.workloads) - MARKERS.keys():
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")

    nvrtc = Nvrtc(arguments.nvidia)
    release = run(arguments.nvidia / "bin/ptxas", "--version").stdout.split("release ")[1].split(",")[0]
    print(f"Machine instructions for sm_{CAPABILITY} from ptxas {release}, counted in the listing; nothing was timed")
    print(f"Target: a ratio of at most {TARGET_RATIO}, and no spills")
    print(ROW.format("workload", "", "registers", "spilled", "path", "checks", "a round", "ratio", "target"))
    all_met = True
    for name in arguments.workloads or MARKERS:
        try:
            ptx = first_module(arguments.folder, name)
            if ptx is None:
                raise ValueError(f"no PTX in {arguments.folder}")
            if ptx.startswith("// A nest, in teams"):
                print(f"{name:<13} not compared: a team of threads shares each item's loop")
                continue
            peer = assemble(nvrtc.compile_peer(name, CAPABILITY), MARKERS[name], arguments.nvidia)
            sunda = assemble(ptx, MARKERS[name], arguments.nvidia)
        except ValueError as reason:
            print(f"{name:<13} not measured: {reason}")
            all_met = False
            continue
        all_met &= compare(name, sunda, peer)
        for side, code in (("CUDA C", peer), ("Sunda", sunda)) if arguments.show else ():
            print(f"  {side}:", *(f"    {each.address:04x}  {each.text}" for each in code.hot.longest), sep="\n")
    for name, marker in () if arguments.workloads else PRODUCTS.items():
        ptx = first_module(arguments.folder, name)
        if ptx is None:
            raise SystemExit(f"no PTX for the {name} product in {arguments.folder}")
        all_met &= judge_product(name, assemble(ptx, marker, arguments.nvidia))
    print(LEGEND)
    raise SystemExit(0 if all_met else 1)


if __name__ == "__main__":
    main()
