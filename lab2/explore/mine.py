"""An explorer of your own code, which runs in another process and is loaded again when edited."""

import inspect
import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..course.marking.solution import Failed, Solution
from ..course.source import attempted
from .beside import VIEWS
from .colours import Colours
from .controls import Choice, Control
from .drawing import call_view
from .pacing import turn
from .runs import PASSES
from .settings import Values
from .shown import Shown
from .widget import Explorer

SECONDS = 3.0  # for each call


class Code:
    """A function from a cell, or a file of functions."""

    def __init__(
        self, mine: Callable[..., Any] | str | os.PathLike[str], graded: tuple[str, ...]
    ) -> None:
        if not graded:
            raise TypeError("This explorer runs no code of yours. Give `mine` to a method's own.")
        self.function = mine if callable(mine) else None
        if callable(mine):
            self.literal = getattr(mine, "__name__", "mine")
            own = self.literal.removeprefix("my_")
            if own in VIEWS and own not in graded:
                raise ValueError(f"This explorer shows {' and '.join(graded)}, but not {own}.")
            self.names: tuple[str, ...] = (own,) if own in graded else graded
            self.file = Path(getattr(getattr(mine, "__code__", None), "co_filename", "-")).resolve()
        elif isinstance(mine, str | os.PathLike):
            self.literal = repr(os.fspath(mine))
            self.file = Path(mine).expanduser().resolve()
            if not self.file.is_file() or self.file.suffix != ".py":
                raise FileNotFoundError(
                    f"mine must be a function or a .py file, and {self.file} is none."
                )
            written = attempted(self.file, graded)
            named = [name for name in graded if name.encode() in self.file.read_bytes()]
            self.names = tuple(sorted(named or graded, key=lambda name: name not in written))
        else:
            raise TypeError(f"mine must be a function or the path of a file, not {mine!r:.60}.")
        self.loaded: object = None
        self.problem = ""  # why it could not be loaded
        self.running: Solution | None = None
        self.has: Mapping[str, str] = {}
        self.reply: dict[str, Any] = {}  # to the latest call

    @property
    def version(self) -> object:
        """Something that changes when the file, or a module beside it, is saved."""
        files = [self.file] if self.function else self.file.parent.glob("*.py")
        return sorted((file.name, file.stat().st_mtime_ns) for file in files if file.exists())

    def load(self, name: str) -> None:
        """Start the code's process, unless that is running the code as it now is."""
        if self.loaded != (wanted := (self.version, self.function and name)) or not self.running:
            self.close()
            solution = Solution((name, self.function) if self.function else self.file, SECONDS)
            self.loaded, self.running = wanted, solution
            try:
                self.has, self.problem = solution.start(), ""
            except Failed as error:
                self.problem = str(error)

    def call(self, name: str, seed: int, *args: Any) -> Any:
        """Return a function's result as lists and numbers, or raise `Failed`."""
        if not self.running or self.problem or name not in self.has:
            raise Failed(self.problem or f"{self.file.name} has no function named {name}.")
        try:
            self.reply = self.running.call(SECONDS, seed, name=name, args=list(args), echo=True)
            return self.reply["value"]
        except Failed as failure:
            self.reply = failure.reply
            raise
        except KeyboardInterrupt:  # its answer would be taken for the next call's
            self.close()
            raise

    def close(self) -> None:
        """End the code's process."""
        if self.running:
            self.running.close()
        self.running = None


def _one_of(functions: set[str], values: Mapping[str, Any]) -> bool:
    return values["function"] in functions


class OwnCode(Explorer):
    """Your result beside ours, under those of an explorer's controls that apply."""

    guesses = False

    def __init__(
        self,
        name: str,
        graded: tuple[str, ...],
        controls: Mapping[str, Control],
        mine: Any,
        start: Values,
    ) -> None:
        self.code, self.watching = Code(mine, graded), False
        takes = {f: set(inspect.signature(VIEWS[f]).parameters) for f in self.code.names}
        specs: dict[str, Control] = {
            "function": Choice("function", self.code.names[0], self.code.names)
        }
        for key, control in controls.items():
            control = (
                PASSES if key == "iteration" and "passes" in set.union(*takes.values()) else control
            )
            if users := {f for f in takes if {key, key.replace("iteration", "passes")} & takes[f]}:
                specs[key] = replace(control, needs=partial(_one_of, users))
        super().__init__(name, self._view, specs, start)

    def _view(self, colours: Colours, values: Values) -> Shown:
        name, missing = values["function"], dict.fromkeys(["picture", "points", "means"])

        def run(*args: Any) -> Any:
            return self.code.call(name, values.get("seed", 0), *args)

        extra = {"run": run, "name": name, "passes": values.get("iteration", PASSES.value)}
        self.seen, self.code.reply = self.code.version, {}
        self.code.load(name)
        try:
            shown = call_view(VIEWS[name], colours, missing | {"space": "lab"} | values | extra)
        finally:
            if not self.viewers:  # else it stays, for the next move
                self.code.close()
        if printed := self.code.reply.get("printed"):
            shown = replace(shown, note=f"{shown.note}\nYours last printed:\n{printed}".strip())
        return replace(shown, limits={"function": self.code.names})

    def _keywords(self) -> list[str]:
        return [f"mine={self.code.literal}", *super()._keywords()]

    def _hear(self, event: str, **sent: Any) -> None:
        super()._hear(event, **sent)
        if self.viewers and not self.watching:
            self.watching = True
            threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """While it is on show, draw again after each edit. Then let its process go."""
        while self.viewers:
            if self.code.version != self.seen:
                self.attempt(self.set)
            time.sleep(0.3)
        self.watching = False
        with turn():
            self.code.close()
