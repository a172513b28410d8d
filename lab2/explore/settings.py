"""An explorer's settings: which values are allowed, and which follow from others."""

from collections.abc import Mapping
from typing import Any

from .controls import Control

Values = dict[str, Any]


class Settings:
    """The rules that some controls set."""

    def __init__(self, specs: Mapping[str, Control]) -> None:
        self.specs = specs
        self.defaults = {key: spec.check(spec.value) for key, spec in specs.items()}

    def after(self, values: Values, changes: Values) -> Values:
        """Return all the values as they would be after some changes, or refuse those."""
        for key in changes.keys() - self.specs.keys():
            raise TypeError(f"No control is named {key!r}. Try {', '.join(self.specs)}.")
        changes = {key: self.specs[key].check(value) for key, value in changes.items()}
        implied = self._implied(values, changes)
        return values | {key: self.specs[key].check(v) for key, v in implied.items()} | changes

    def keywords(self, values: Values) -> list[str]:
        """Return the fewest keywords that lead from the defaults to these values."""
        unsaid = self.defaults | self._implied(self.defaults, values)
        return [
            f"{key}={self.specs[key].literal(v)}" for key, v in values.items() if v != unsaid[key]
        ]

    def _implied(self, values: Values, changes: Values) -> Values:
        moved = [(self.specs[key], new) for key, new in changes.items() if new != values[key]]
        implied = {key: self.defaults.get(key) for spec, _ in moved for key in spec.resets}
        for spec, new in moved:
            implied |= spec.sets(new) if spec.sets else {}
        return {key: value for key, value in implied.items() if key in self.specs}
