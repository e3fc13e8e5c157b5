"""The data as the model wrote it, and as it is handed to validation."""

import math
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from typing import Any

from shannon_search.answer import well_formed
from shannon_search.extraction.paths import Path, Step
from shannon_search.extraction.schema import MisfitError, describe_fault
from shannon_search.extraction.shapes import Shape
from shannon_search.wire.tool_arguments import MAX_DEPTH, TOO_DEEP, ExactFloat, parse_arguments


class Written:
    """One value of the reply's data, with the values inside it."""

    def __init__(self, value: Any, shape: Shape, path: Path = ()) -> None:
        if len(path) > MAX_DEPTH:  # JSON inside strings can get past the limit on the arguments
            raise MisfitError(TOO_DEEP)
        self._sent = value
        if isinstance(value, str):
            decoded = value if "string" in shape.types else decode(value)
            is_encoded = not isinstance(decoded, str) and shape.names_type_of(decoded)
            value = decoded if is_encoded else well_formed(value)
        self.value = value
        self.shape = shape
        self.path = path
        self.numbers: list[int] | None = None
        """The sources that the model gives for it. None if it says nothing of them."""
        self.parts: dict[Step, Written] = {}
        """What it holds, by key or position."""
        self.fields: dict[Step, Written] = {}
        """The same by Python name."""
        self.other_names: dict[str, Written] = {}
        """The same by those names and aliases that the model did not use as keys."""
        if isinstance(value, dict):
            self._read_object({well_formed(key): part for key, part in value.items()})
        elif isinstance(value, list):
            self.parts = {n: Written(part, shape.part(n), (*path, n)) for n, part in enumerate(value)}
            self.fields = self.parts

    def _read_object(self, members: dict[str, Any]) -> None:
        spellings = list(self.shape.spellings())
        filled = {(name, key): keys for name, keys in spellings if (key := _first_in(keys, members))}
        names = {key: name for name, key in filled}
        for key, part in members.items():
            self.parts[key] = Written(part, self.shape.part(names.get(key, key)), (*self.path, key))
        declared = {name for name, _ in spellings}
        self.fields = {key: self.parts[key] for key in members if key not in names and key not in declared}
        # The members of a union may fill fields of one name from different keys. Then neither is certain.
        rivals = Counter(name for name, _ in filled)
        for (name, key), keys in filled.items():
            if rivals[name] == 1:
                self.fields[name] = self.parts[key]
                self.other_names |= {each: self.parts[key] for each in (name, *keys) if each not in members}

    def to_json(self) -> Any:
        """Return plain JSON, in which validation will round no number that has to be exact."""
        if isinstance(self.value, dict):
            return {key: part.to_json() for key, part in self.parts.items()}
        if isinstance(self.value, list):
            return [part.to_json() for part in self.parts.values()]
        wants_digits = self.shape.has("x-exact") and not self.shape.has("x-inexact")
        if isinstance(self.value, ExactFloat) and wants_digits and math.isfinite(self.value):
            # Pydantic reads a JSON number as a float even for a Decimal, but a string digit by digit.
            is_lossless = repr(self.value) == self.value.text and not self.value.is_integer()
            return float(self.value) if is_lossless else self.value.text
        if self._is_not_finite():
            raise MisfitError(describe_fault(self.path, f"{self.value!r} is not a finite number"))
        if isinstance(self.value, ExactFloat) and "integer" in self.shape.types and abs(self.value) >= 2**53:
            exact = Decimal(self.value.text)  # as a float, 12345678901234567.0 would end in 8
            if exact == int(exact):
                return int(exact)
        return float(self.value) if isinstance(self.value, float) else self.value

    def to_json_as_sent(self) -> Any:
        """Like `to_json`, but each value has the type that the model sent."""
        if isinstance(self._sent, dict):
            return {key: part.to_json_as_sent() for key, part in self.parts.items()}
        if isinstance(self._sent, list):
            return [part.to_json_as_sent() for part in self.parts.values()]
        return self.value if isinstance(self.value, str) else self._sent

    def _is_not_finite(self) -> bool:
        if isinstance(self.value, str) and "number" in self.shape.types and not self.shape.allows_any_text():
            with suppress(ValueError):  # Pydantic would make a float of the string "NaN"
                return self.value not in self.shape.choices and not math.isfinite(float(self.value))
        return isinstance(self.value, float) and not math.isfinite(self.value)


def decode(value: Any) -> Any:
    """Return the JSON inside a string, which is how some models send a list or an object; or else `value`."""
    while isinstance(value, str) and value:
        try:
            value = parse_arguments(value)
        except ValueError:
            break
    return value


def _first_in(keys: list[str], members: dict[str, Any]) -> str | None:
    return next((key for key in keys if key in members), None)
