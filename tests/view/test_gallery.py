"""The gallery's code runs with no display and no pyplot, and makes the pictures that its page shows."""

import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
RUN = f"""
import runpy, sys
runpy.run_path({str(DOCS / "gallery.py")!r}, run_name="__main__")
assert "matplotlib.pyplot" not in sys.modules
"""


def test_the_page_makes_its_pictures(tmp_path):
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", RUN, tmp_path], check=True)
    shown = set(re.findall(r"!\[.*?\]\(images/(.*?)\)", (DOCS / "gallery.md").read_text(encoding="utf-8")))
    assert {path.name for path in tmp_path.iterdir()} == shown - {"diagram.png"}
    assert sum((DOCS / "images" / name).stat().st_size for name in shown) < 1.5e6
