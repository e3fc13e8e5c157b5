"""Keeps the pickles of earlier releases opening, although classes have gained fields."""

from pydantic import BaseModel


def fill_new_fields(model: BaseModel) -> None:
    """Give an unpickled model the default of each field that it was stored without."""
    for name, field in type(model).model_fields.items():
        if name not in model.__dict__:
            model.__dict__[name] = field.get_default(call_default_factory=True)
