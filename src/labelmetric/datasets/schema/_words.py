"""The words that people give a meaning in a table: yes and no, and the names of tags and ids."""

import re
from collections.abc import Iterable

from labelmetric.datasets.readers.names import spelling_key

TAG_COLUMN_NAMES = ("tags", "labels", "tag", "label", "categories", "classes", "topics", "genres", "keywords")
PLAIN_ID_NAME = re.compile(r"(?i:.*[ _.-])?(?i:id|uuid|guid|hash)|.*[a-z]I[dD]")  # Ticket ID, ticketId
ID_NAME = re.compile(rf"{PLAIN_ID_NAME.pattern}|(?i:index|key|row|no\.?|nr\.?|#|unnamed: 0)")
SERIAL_NAME = re.compile(
    r"""
      (?i:(.*[ _.-])? (no|nr|num|number|nummer|idx)\.?)  # Order no.
    | .*[a-z]N(o|r|umber)                                # orderNo
    | .*\#
    """,
    re.X,
)
TEXT_NAME = re.compile(
    r"(.* )?(text|title|subject|description|body|comment|message|content|abstract|review)s?"
)
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han, which have no spaces between their words.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"

TICKS = frozenset({"x", "✓", "✔"})  # whose opposite is a blank
# Spreadsheets write TRUE and FALSE in the user's language.
TRUE_WORDS = TICKS | {"1", "1.0", "+1", "true", "t", "yes", "y"}
TRUE_WORDS |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "ja", "oui", "sí", "sì"}
FALSE_WORDS = frozenset({"0", "0.0", "-1", "-1.0", "false", "f", "no", "n"})
FALSE_WORDS |= {"falsch", "faux", "falso", "onwaar", "nein", "nee", "non"}
LETTERS_THAT_GO_TOGETHER = ({"y", "n"}, {"t", "f"}, {"x"})


def truth(word: str) -> bool | None:
    """True for a yes, False for a no, and None for any other word."""
    key = spelling_key(word)
    if key in TRUE_WORDS:
        return True
    if key in FALSE_WORDS:
        return False
    return None


def are_yes_and_no(words: Iterable[str]) -> bool:
    """Not X, Y and N, nor −1 beside 0, though each could be a yes or a no."""
    keys = set(map(spelling_key, words))
    if not keys or not keys <= TRUE_WORDS | FALSE_WORDS or {"-1", "0"} <= keys:
        return False
    letters = {key for key in keys if len(key) == 1 and key.isalpha()}
    has_both = len(keys) == 1 or len(set(map(truth, keys))) == 2
    return has_both and any(letters <= together for together in LETTERS_THAT_GO_TOGETHER)
