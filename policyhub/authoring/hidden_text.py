"""Characters that a reader does not see, and an agent does."""

import re

# Besides ASCII's: direction overrides and tag characters, which hide text from a reviewer.
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
# Fillers and variation selectors, which Python counts as printable. An emoji's own is left alone.
BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0"
    "\U000e0100-\U000e01ef]|(?<![\u2139-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff])\ufe0f"
)
