"""The distribution builds, and each part of it works alone in a new environment."""

import shutil
import zipfile

import pytest

from tests.package.environments import EXTRAS, ROOT

pytestmark = pytest.mark.package


def test_the_wheel_holds_types_and_pages_and_leaves_the_namespaces_open(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    parts = ("llms", "retrievers", "query_engine", "tools", "evaluation")
    packages = ["shannon_search", "langchain_shannon", *(f"llama_index/{part}/shannon" for part in parts)]
    assert names >= {f"{package}/py.typed" for package in packages} | {
        "shannon_search/testing/pages/green-tea.md"
    }
    assert not [name for name in names if name.startswith("llama_index/") and "/shannon/" not in name]


@pytest.mark.parametrize(
    ("release", "major"), [("openai", "3."), ("openai==3.0.0", "3."), ("openai<3", "2.")]
)
def test_the_base_package_works_alone_on_each_major_release_of_the_sdk(wheel, environment, release, major):
    environment.install(wheel, release)
    assert environment.do_main_jobs().startswith(major)


@pytest.mark.parametrize("extra", sorted(set(EXTRAS) - {"nli"}))  # `make test-nli` installs that one alone
def test_an_extra_works_alone_and_the_others_name_their_install_command(wheel, environment, extra, request):
    if extra in ("redis", "all"):
        request.getfixturevalue("redis_url")
    environment.install(f"{wheel}[{extra}]")
    assert environment.do_main_jobs(extra)


def test_uv_installs_it_from_a_git_url(environment):
    environment.install(f"shannon-search @ git+{ROOT.as_uri()}")
    assert environment.do_main_jobs()


def test_the_command_works_and_the_fixture_is_found(wheel, environment, emulator):
    environment.install(wheel, "pytest")
    assert "1966 [1]" in environment.run("shannon-search", "ask", "When did the Lisbon bridge open?")
    shutil.copy(ROOT / "examples" / "test_your_app.py", environment.folder)
    assert "2 passed" in environment.run("pytest", "test_your_app.py")


def test_it_installs_beside_other_llama_index_packages(wheel, environment):
    environment.install(f"{wheel}[llama-index]", "llama-index-llms-openai")
    environment.run("python", "-c", "import llama_index.llms.openai, llama_index.llms.shannon")
    assert environment.do_main_jobs("llama-index")
