"""Copies what a kernel's names mean, so that another process can compile it with no access to the
modules, files or notebook that it came from."""

from __future__ import annotations

import re
from typing import Any

from ._capture import MISSING, SCOPE, Name, Scope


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
    return _Freezer().freeze(definition)


class _Freezer:
    def __init__(self) -> None:
        self.frozen: dict[Scope, FrozenScope] = {}

    def freeze(self, name: Name) -> Name:
        if name.scope is None:
            return name
        if name.scope not in self.frozen:
            self.frozen[name.scope] = FrozenScope()
            if name.kind != SCOPE:
                self._copy_mentions(name.scope, name.text)
        return name._replace(scope=self.frozen[name.scope])

    def _copy_mentions(self, scope: Scope, text: str) -> None:
        """A generic kernel's names are not asked for until its launch, so every word counts."""
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
        for chain in dict.fromkeys(re.findall(r"[^\W\d]\w*(?:\s*\.\s*[^\W\d]\w*)*", text)):
            words = re.findall(r"\w+", chain)
            self._copy(scope, f"{words[0]}:")
            self._copy(scope, f"{words[0]}=")
            holder = scope
            for word in words:
                found = self._copy(holder, word)
                if found.kind != SCOPE or found.scope is None:
                    break
                holder = found.scope
        self._copy(scope, "return:")

    def _copy(self, scope: Scope, word: str) -> Name:
        found = scope.resolve(word)
        if found.kind != MISSING:
            self.frozen[scope].names[word] = self.freeze(found)
        return found
