"""Options that hold valid values, however they were set."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from shannon_search.pickles import fill_new_fields


class CheckedOptions(BaseModel):
    """Refuses unknown names, and checks an assignment or an updated copy as it checks construction."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, validate_assignment=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a copy, with the options in `update` checked and changed."""
        copied = super().model_copy(deep=deep)
        for name, value in (update or {}).items():
            setattr(copied, name, value)
        return copied

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        fill_new_fields(self)
        for name, attribute in self.__private_attributes__.items():
            if attribute.default is None and self.__pydantic_private__ is not None:
                self.__pydantic_private__.setdefault(name, None)  # it was added after the pickle was made
