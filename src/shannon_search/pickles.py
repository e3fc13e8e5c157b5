"""Keeps the pickles of earlier releases opening: modules have moved, and classes have gained fields."""

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel

MOVED = {
    "shannon_search.evidence.checker": "shannon_search.evidence.judges.check",
    "shannon_search.evidence.nli": "shannon_search.evidence.judges.nli",
    "shannon_search.evidence.reader": "shannon_search.evidence.pages.reader",
    "shannon_search.retrieval": "shannon_search.integration.retrieval",
}


class MovedModules:
    """An import hook that gives each old module the names of its successor."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Take on the modules in `MOVED`."""
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave the empty module to Python."""

    def exec_module(self, module: ModuleType) -> None:
        """Forward every name."""
        vars(module)["__getattr__"] = partial(getattr, import_module(MOVED[module.__name__]))


def fill_new_fields(model: "BaseModel") -> None:
    """Give an unpickled model the default of each field that it was stored without."""
    for name, field in type(model).model_fields.items():
        if name not in model.__dict__:
            model.__dict__[name] = field.get_default(call_default_factory=True)
