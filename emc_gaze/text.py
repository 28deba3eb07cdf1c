"""Names as users type them."""

import unicodedata


def is_one_line(text: str) -> bool:
    """`str.isprintable` would also refuse the joiners of Persian and of emoji, and a Japanese name's wide space."""
    return not any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text)
