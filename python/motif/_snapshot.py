"""Copies what a kernel's names mean, so that another process can compile it with no access to the
modules, files or notebook that it came from."""

from __future__ import annotations

import itertools
import re
from typing import Any

from ._capture import MISSING, SCOPE, Name, Scope
from ._source import as_python_spells

MAX_ALIASES = 8  # in a row; a property can lead to new objects for ever


class FrozenScope(Scope):
    """A scope whose answers were given beforehand."""

    def __init__(self) -> None:
        super().__init__()
        self.names: dict[str, Name] = {}

    def resolve(self, name: str) -> Name:
        return self.names.get(name, Name(MISSING))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenScope, (), {"names": self.names}


def freeze(definition: Name) -> Name:
    """The definition, with frozen scopes for all that its text could refer to."""
    freezer = _Freezer()
    frozen = freezer.freeze(definition)
    freezer.follow_aliases()
    return frozen


class _Freezer:
    """A generic kernel's names are not asked for until its launch, so every word counts."""

    def __init__(self) -> None:
        self.frozen: dict[Scope, FrozenScope] = {}
        self.attributes: dict[tuple[str, ...], None] = {}  # each `.a.b` in any text, in order
        self.passed: dict[Scope, None] = {}  # objects that may go by other names, such as `self`

    def freeze(self, name: Name) -> Name:
        if name.scope is None:
            return name
        if name.scope not in self.frozen:
            self.frozen[name.scope] = FrozenScope()
            if name.kind != SCOPE:
                self._copy_mentions(name.scope, name.text)
            else:
                self._copy(name.scope, "*")
        return name._replace(scope=self.frozen[name.scope])

    def follow_aliases(self) -> None:
        done: set[tuple[Scope, tuple[str, ...]]] = set()
        for _ in range(MAX_ALIASES):
            for pair in itertools.product(self.passed, self.attributes):
                if pair not in done:
                    done.add(pair)
                    self._copy_chain(*pair)

    def _copy_mentions(self, scope: Scope, text: str) -> None:
        text = as_python_spells(text)
        for chain in dict.fromkeys(re.findall(r"[^\W\d]\w*(?:\s*\.\s*[^\W\d]\w*)*", text)):
            words = tuple(re.findall(r"\w+", chain))
            self._copy(scope, f"{words[0]}:")
            self._copy(scope, f"{words[0]}=")
            self._copy_chain(scope, words)
            if words[1:]:
                self.attributes[words[1:]] = None
        self._copy(scope, "return:")

    def _copy_chain(self, scope: Scope, words: tuple[str, ...]) -> None:
        for word in words:
            found = self._copy(scope, word)
            if found.kind != SCOPE or found.scope is None:
                return
            scope = found.scope
        self.passed[scope] = None

    def _copy(self, scope: Scope, word: str) -> Name:
        found = scope.resolve(word)
        if found.kind != MISSING:
            self.frozen[scope].names[word] = self.freeze(found)
        return found
