"""Where things are in the checkout."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("MOTIF_TEST_BUILD", ROOT / "build"))
# For C that sees Motif's private headers.
INCLUDES = ["-I", ROOT / "src", "-I", ROOT / "include"]


def first_example(page, language="python"):
    return re.search(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())[1]
