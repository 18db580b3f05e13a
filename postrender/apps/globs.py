"""Globs as Argo CD reads them: gobwas/glob for a directory's files, doublestar for value files."""

import os
import re
from pathlib import Path

from postrender.apps.repository import Repository
from postrender.messages import Error

_TOKEN = re.compile(r"\\.|\[[^]]+\]|\*+|.", re.DOTALL)


def pattern(glob: str) -> re.Pattern[str]:
    """Here `*` crosses `/`. An open brace or bracket is an error, and not a glob that misses."""
    parts, depth = [], 0
    for token in _TOKEN.findall(glob):
        if token == "{":
            parts.append("(?:")
            depth += 1
        elif token == "}" and depth:
            parts.append(")")
            depth -= 1
        elif token == "," and depth:
            parts.append("|")
        else:
            parts.append(_translated(token))
    try:
        return re.compile("".join(parts), re.DOTALL)
    except (re.error, RecursionError):
        remedy = "Close each { and [. In a value file's path, close it before the next /"
        raise Error("bad-parameter", f"`{glob}` is not a valid glob", remedy) from None


def _translated(token: str) -> str:
    if token.startswith("*"):
        return ".*"
    if token == "?":
        return "."
    if token == "[":
        return "("  # left open, so that it fails
    if token.startswith("["):
        negation, members = ("^", token[2:-1]) if token[1] in "!^" else ("", token[1:-1])
        return "[" + negation + "-".join(map(re.escape, members.split("-"))) + "]"
    return re.escape(token[-1])


def is_glob(path: Path) -> bool:
    return any(mark in str(path) for mark in "*?[")


def matching_files(repository: Repository, glob: Path, name: str) -> list[Path]:
    """In lexical order, a folder's files before its subfolders'. `glob` is from the root."""
    paths = [repository.root]
    steps = (*glob.parts, "*") if glob.name == "**" else glob.parts
    for step in steps:
        folders = [path for path in paths if repository.confine(path, name).is_dir()]
        if step == "**":
            paths = [Path(below) for folder in folders for below, _, _ in os.walk(folder)]
        else:
            matches = pattern(step).fullmatch
            paths = [path for folder in folders for path in folder.iterdir() if matches(path.name)]
    paths.sort(key=lambda path: (path.parent.parts, path.name))
    return [path for path in paths if repository.confine(path, name).is_file()]
