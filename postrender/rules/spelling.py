"""Telling a misspelt key from another one."""


def is_one_slip_from(word: str, meant: str) -> bool:
    """In any case: the same, or with one letter missing, added, changed or swapped."""
    word, meant = word.lower(), meant.lower()
    while word and word[0] == meant[:1]:
        word, meant = word[1:], meant[1:]
    is_swap = word[:2] == meant[:2][::-1] and word[2:] == meant[2:]
    return is_swap or word[1:] in (meant, meant[1:]) or word == meant[1:]
