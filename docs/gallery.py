"""Make the pictures of gallery.md by running its code: python docs/gallery.py [FOLDER]."""

import re
import sys
from contextlib import chdir
from pathlib import Path

PAGE = Path(__file__).resolve().with_suffix(".md")

if __name__ == "__main__":
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    with chdir(sys.argv[1] if sys.argv[1:] else PAGE.parent / "images"):
        exec(code, {})
