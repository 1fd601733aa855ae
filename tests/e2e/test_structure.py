"""The includes in src/ follow the table of modules in docs/architecture.md."""

import re
from collections import defaultdict

import pytest

from harness import ROOT

pytestmark = [pytest.mark.sqlite_only, pytest.mark.unsanitized]

MODULES = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)

# By how the names of their headers begin.
LIBRARIES = {
    "cli": ("curl/", "popt", "csv", "uthash", "utf8proc"),
    "http": ("microhttpd",),
    "service": ("utf8proc",),
    "store": ("sqlite3", "libpq"),
    "format": ("cJSON", "fast_float/", "dragonbox/", "utf8proc"),
    "image": ("jpeglib", "jerror", "spng", "libexif/"),
    "lda": ("cblas", "lapacke"),
    "base": ("openssl/",),
}
BUILD_TOOL = ROOT / "src/console/yaml_to_json.c"


def includes(folder, pattern):
    """Each file in the folder, with each included name that the pattern captures."""
    return [(path, name) for path in folder.rglob("*") if path.suffix in (".c", ".h", ".cpp")
            and "node_modules" not in path.parts and path != BUILD_TOOL
            for name in re.findall(rf"^#include {pattern}", path.read_text(), re.M)]


def test_the_table_has_every_module():
    assert sorted(MODULES) == sorted(path.parent.name for path in ROOT.glob("src/*/CMakeLists.txt"))


def test_includes_point_down_the_table():
    for place, module in enumerate(MODULES):
        allowed = {"rlda", *MODULES[place:]}
        found = includes(ROOT / "src" / module, r'"(\w+)/')
        assert found and [item for item in found if item[1] not in allowed] == []


def test_public_headers_include_only_each_other():
    assert {name for _, name in includes(ROOT / "include", r'"(\w+)/')} == {"rlda"}


def test_each_library_stays_in_its_module():
    prefixes = set().union(*LIBRARIES.values())
    found = defaultdict(set)
    for module in MODULES:
        for _, header in includes(ROOT / "src" / module, r"<(.+)>"):
            for prefix in filter(header.startswith, prefixes):
                found[module].add(prefix)
    assert found == {module: set(libraries) for module, libraries in LIBRARIES.items()}
