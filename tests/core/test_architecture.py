import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_map_for_developers_names_every_package_and_only_what_exists():
    core, text = ROOT / "core" / "prognet", (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`(\w+/[\w/.*-]+)`", text)
    places = (core, ROOT, ROOT / "app" / "prognet_app")
    assert paths
    assert not [path for path in paths if not any(any(place.glob(path)) for place in places)]
    assert all(f"`{package.parent.name}`" in text for package in core.glob("*/__init__.py"))
