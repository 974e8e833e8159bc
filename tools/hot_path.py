"""Finds the machine instructions that a kernel normally runs, in nvdisasm's listing of it.

A path is normal if it calls no subroutine (ptxas keeps the rare cases of division and square root in those) and
records no exit to the JVM. The hot path is one turn of an innermost loop that holds the marker, an instruction that
occurs once in each round of the source loop. If no loop holds it, the hot path is the whole kernel. The reduction of
huge angles is not normal on either side: CUDA's library has it in a subroutine, and Sunda's in a loop.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter

Graph = dict[int, list[int]]

LABEL = re.compile(r"(\S+):")
INSTRUCTION = re.compile(r"\s*/\*[0-9a-f]+\*/\s*(?:(@!?U?P\w)\s+)?(.*?)\s*;")
# ptxas spells some far branches as calls to a local label.
BRANCH = re.compile(r"(?:BRA|CALL)\S*\s+(\S+,\s+)?`\((\.L\w+)\)")
SUBROUTINE_CALL = re.compile(r"CALL\S*\s+`\((?!\.L)")
# An exit starts with an atomic addition, which ptxas may precede with a vote so that one thread adds for its warp.
RECORDS_EXIT = re.compile(r"ATOM|VOTEU?\.ANY U?R")


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    is_predicated: bool


@dataclass(frozen=True)
class HotPath:
    """Predicated instructions count, since they take an issue slot whether or not they act."""

    longest: list[Instruction]
    shortest: list[Instruction]
    rounds: int
    is_loop: bool
    checks: int

    def per_round(self, path: list[Instruction]) -> float:
        return sum(instruction.text != "NOP" for instruction in path) / self.rounds


def parse(listing: str) -> tuple[list[Instruction], Graph]:
    code: list[Instruction] = []
    labels: dict[str, int] = {}
    for line in listing.splitlines():
        if label := LABEL.fullmatch(line):
            labels[label[1]] = len(code)
        elif instruction := INSTRUCTION.match(line):
            code.append(Instruction(16 * len(code), " ".join(instruction[2].split()), instruction[1] is not None))

    def successors(at: int) -> list[int]:
        following = [at + 1] if at + 1 < len(code) else []
        if branch := BRANCH.match(code[at].text):
            return [labels[branch[2]], *(following if code[at].is_predicated or branch[1] else [])]
        if code[at].text.startswith("BRX"):
            raise ValueError("the kernel has an indirect branch")
        return [] if code[at].text.startswith(("EXIT", "RET")) and not code[at].is_predicated else following

    return code, {at: successors(at) for at in range(len(code))}


def restricted(graph: Graph, keep: Callable[[int], bool]) -> Graph:
    return {node: [target for target in targets if keep(target)] for node, targets in graph.items() if keep(node)}


def reverse(graph: Graph) -> Graph:
    sources: Graph = {node: [] for node in graph}
    for node, targets in graph.items():
        for target in targets:
            sources[target].append(node)
    return sources


def reachable(graph: Graph, starts: Iterable[int]) -> set[int]:
    seen: set[int] = set()
    pending = [start for start in starts if start in graph]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            pending += graph[node]
    return seen


def split_back_edges(graph: Graph) -> tuple[Graph, Graph]:
    """Returns the graph without its back edges, and for each loop header the nodes that branch back to it."""
    forward: Graph = {0: []}
    latches: Graph = {}
    open_nodes = {0: iter(graph[0])}
    while open_nodes:
        node = next(reversed(open_nodes))
        target = next(open_nodes[node], None)
        if target is None:
            del open_nodes[node]
        elif target in open_nodes:
            latches.setdefault(target, []).append(node)
        else:
            forward[node].append(target)
            if target not in forward:
                forward[target] = []
                open_nodes[target] = iter(graph[target])
    return forward, latches


def extreme_path(acyclic: Graph, start: int, ends: Iterable[int], choose: Callable[..., list[int]]) -> list[int]:
    """Returns the path from start to one of the ends that choose, which is min or max, prefers by length."""
    paths = {start: [start]}
    sources = reverse(acyclic)
    for node in TopologicalSorter(sources).static_order():
        if arriving := [paths[source] for source in sources[node] if source in paths]:
            paths[node] = [*choose(arriving, key=len), node]
    return choose((paths[end] for end in ends if end in paths), key=len)


def find_hot_path(listing: str, marker: str | None) -> HotPath:
    """Of several copies of the loop, takes the one with the fewest checks a round, and of those the most unrolled."""
    code, graph = parse(listing)

    def is_slow_call(at: int) -> bool:
        return bool(SUBROUTINE_CALL.match(code[at].text)) and not code[at].is_predicated

    without_exits = restricted(graph, lambda at: not RECORDS_EXIT.match(code[at].text))
    ends = [at for at in without_exits if code[at].text == "EXIT"]
    bound_to_exit = set(graph) - reachable(reverse(without_exits), ends)
    forward, latches = split_back_edges(restricted(graph, lambda at: at not in bound_to_exit and not is_slow_call(at)))

    def measure(acyclic: Graph, start: int, last: list[int], is_loop: bool) -> HotPath:
        longest, shortest = (extreme_path(acyclic, start, last, choose) for choose in (max, min))
        rounds = sum(bool(re.match(marker, code[at].text)) for at in longest) if marker else 1
        checks = sum(target in bound_to_exit for at in longest for target in graph[at])
        return HotPath([code[at] for at in longest], [code[at] for at in shortest], rounds, is_loop, checks)

    loops = []
    for header, last in latches.items() if marker else ():
        body = reachable(forward, [header]) & reachable(reverse(forward), last)
        if body & latches.keys() == {header}:
            loops.append(measure(restricted(forward, body.__contains__), header, last, is_loop=True))
    if marked := [loop for loop in loops if loop.rounds]:
        return min(marked, key=lambda loop: (loop.checks / loop.rounds, -loop.rounds))

    # Where the source has no loop, any that there is belongs to a maths library's reduction of huge angles.
    if not marker:
        forward = restricted(forward, lambda at: at not in latches)
        forward = restricted(forward, reachable(forward, [0]).__contains__)

    # A thread beyond the last item ends without storing, and that is not the normal way.
    stores = [at for at in forward if code[at].text.startswith("ST")]
    after_store = reachable(forward, stores)
    useful = after_store | reachable(reverse(forward), stores)
    last = [at for at in ends if at in after_store and not code[at].is_predicated]
    if not last:
        raise ValueError("every path that stores a result calls a subroutine or records an exit")
    whole = measure(restricted(forward, useful.__contains__), 0, last, is_loop=False)
    if not whole.rounds:
        raise ValueError(f"no normal path has an instruction that matches {marker}")
    return whole
