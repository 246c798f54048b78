"""Text for people."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def encodable(text: str) -> str:
    """Text that UTF-8 can hold: the bytes of a file name that were not text become escapes."""
    return text.encode(errors="backslashreplace").decode()
