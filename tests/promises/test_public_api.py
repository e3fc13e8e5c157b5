"""A program written against a release keeps working. Only ever add to `data/public-api.txt`."""

import ast
import importlib
import inspect
import re

import pytest
from pydantic import BaseModel

from tests.replies import DATA

PACKAGES = [
    "shannon_search",
    "shannon_search.evidence",
    "shannon_search.frontends.ai_sdk",
    "shannon_search.testing",
    "langchain_shannon",
    "langchain_shannon.middleware",
    *(
        f"llama_index.{part}.shannon"
        for part in ("llms", "retrievers", "query_engine", "tools", "evaluation")
    ),
]


def ours(value):
    return "shannon" in value.__module__


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")]
    return f"{inspect.Signature(plain)}{' async' if inspect.iscoroutinefunction(function) else ''}"


def described(name, value):
    yield f"{name}{signature(value)}" if inspect.isfunction(value) else name
    if not inspect.isclass(value):
        return
    for base in filter(ours, value.__mro__):
        for member, found in vars(base).items():
            if member != "__init__" and member.startswith(("_", "model_")):
                continue
            if isinstance(found, property):
                yield f"{name}.{member}"
            elif isinstance(found, classmethod) or (
                inspect.isfunction(found) and found.__module__ != "typing"
            ):
                yield f"{name}.{member}{signature(getattr(value, member))}"
        if issubclass(value, BaseModel):
            for member in inspect.get_annotations(base).keys() & value.model_fields.keys():
                field = value.model_fields[member]
                default = field.get_default(call_default_factory=True)
                yield f"{name}.{member}" + (
                    "" if field.is_required() or inspect.isclass(default) else f" = {default!r}"
                )


def public_api():
    modules = map(importlib.import_module, PACKAGES)
    return {
        line
        for m in modules
        for name in m.__all__
        for line in described(f"{m.__name__}.{name}", getattr(m, name))
    }


def parameters(line):
    """Return the positional names, the defaults by name, the required names, and the two catch-alls."""
    found = ast.parse(f"def f{line[line.index('(') : line.rindex(')') + 1]}: pass").body[0].args
    positional = [each.arg for each in found.posonlyargs + found.args]
    keywords = [each.arg for each in found.kwonlyargs]
    pairs = [
        *zip(reversed(positional), reversed(found.defaults), strict=False),
        *zip(keywords, found.kw_defaults, strict=True),
    ]
    defaults = {name: ast.unparse(value) for name, value in pairs if value}
    return positional, defaults, {*positional, *keywords} - defaults.keys(), found.vararg, found.kwarg


def replaces(new, old):
    """Whether every use of `old` works on `new`."""
    if new == old or not re.match(r"[\w.]+\(", old):
        return old in (new, new.partition(" = ")[0])  # a field may gain a default
    if new.partition("(")[0] != old.partition("(")[0] or new.endswith("async") != old.endswith("async"):
        return False
    (positional, defaults, required, *rest), before = parameters(new), parameters(old)
    return (
        positional[: len(before[0])] == before[0]
        and defaults.items() >= before[1].items()
        and required <= before[2] <= required | defaults.keys()
        and all(now or not then for now, then in zip(rest, before[3:], strict=True))
    )


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        ("f(a, b=1, c=2, *, d=3, **options)", True),
        ("f(a=0, b=1, **params)", True),
        ("f(a, b=2, **params)", False),
        ("f(a, *, b=1, **params)", False),
        ("f(a, b=1, *, c, **params)", False),
        ("f(a, b=1)", False),
        ("f(a, b=1, **params) async", False),
    ],
)
def test_what_counts_as_a_compatible_signature(new, compatible):
    assert replaces(new, "f(a, b=1, **params)") == compatible


@pytest.mark.parametrize(
    ("new", "old", "compatible"),
    [
        ("Source.url = ''", "Source.url", True),
        ("Source.url", "Source.url = ''", False),
        ("Source.url = None", "Source.url = ''", False),
        ("Source.urls = ''", "Source.url", False),
    ],
)
def test_a_field_may_gain_a_default_but_not_lose_or_change_it(new, old, compatible):
    assert replaces(new, old) == compatible


PROMISED = (DATA / "public-api.txt").read_text("utf-8").splitlines()


def name_in(line):
    return re.match(r"[\w.]+", line)[0]


def test_each_promised_name_and_signature_still_holds():
    current = public_api()
    assert [old for old in PROMISED if not any(replaces(new, old) for new in current)] == []


def test_no_name_becomes_public_unnoticed():
    promised = set(map(name_in, PROMISED))
    assert sorted(line for line in public_api() if name_in(line) not in promised) == []


def test_the_reference_has_every_public_name():
    pages = "".join(page.read_text("utf-8") for page in DATA.parents[1].glob("docs/reference/*.md"))
    names = {f"{package}.{name}" for package in PACKAGES for name in importlib.import_module(package).__all__}
    assert set(re.findall(r"^::: (\S+)", pages, re.MULTILINE)) == names
