"""A question's words, and those that say nothing about its subject."""

import re
from typing import NamedTuple


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These say that the word beside them is a name.
NOUNS = _set(
    """
    function functions func fn method methods class classes constructor interface struct enum
    trait type helper symbol constant variable var field property attribute decorator component
    helpers symbols components hook macro file files module modules package folder directory dir
    code repo repository
    """
)
ARTICLES = _set("the a an our my your their")
# Phrasings never see these.
NOISE = NOUNS | ARTICLES | _set(
    """
    all any every each some other else please pls plz hi hey hello thanks thank thx ok okay so
    also then now just still ever even again actually exactly really currently directly already
    quick quickly question kindly curious wonder wondering um hmm btw but yet too well right
    codebase project here around anywhere everywhere somewhere across inside within one ones list
    show tell give find see know want need like look looking let check help remind point enumerate
    print display idea sure able trying figure understand out up me us you thing things place
    places part parts piece pieces bit bits stuff line lines full complete whole entire existing
    current main various actual specific first possibly potentially likely probably today overall
    total set number count walk through eventually indirectly basically generally typically
    normally anyway anyhow either both needs wanted hoping care share send grab pull fetch bring
    kinds kind sort folks guys morning left remaining thinking planning considering
    """
)  # fmt: skip
GLUE = _set(
    """
    who what which where whom whose whether is are was were be been being am do does did has have
    had get gets got getting i we they there to of in on at by for from with into about under
    between regarding concerning knows and or if that this it its them those these s can could
    would will might may go going anything anyone anybody something someone somebody everything
    everyone
    """
)
FILLER = NOISE | GLUE
# These change what is asked, so they count only as part of a phrasing.
LOADED = _set("how why when not no never should cani without")
PRONOUNS = _set("it its that this them those these there they")
CONTINUATIONS = ("and", "also", "but", "what about", "how about", "same for", "now", "then", "so")

_TOKEN = re.compile(r"""`([^`]+)`|["“]([^\s"”]+)["”]|([^\s,;?!"“”`]+)""")
_SPELLED_OUT = {
    **{f"{word}{s}": f"{word} is" for word in ("what", "who", "where") for s in ("'s", "s")},
    **{f"{word}'s": f"{word} is" for word in ("it", "that", "there", "how")},
    **dict.fromkeys(("u", "ya"), "you"),
    "im": "i am",
    "go-to": "go to",
    **dict.fromkeys(("can't", "cant", "cannot", "couldn't"), "could"),  # As in "I can't find X".
    "gonna": "going to",
    "wanna": "want to",
    "whereabouts": "where",
}
_ENDINGS = {"s": "s", "d": "would", "ll": "will", "m": "am", "re": "are", "ve": "have"}
_PAIRS = {
    ("how", "many"): "which",
    ("how", "often"): "which",
    ("these", "days"): "now",
    ("how", "about"): "about",
    ("point", "me"): "go",
    ("take", "me"): "go",
    ("what", "about"): "about",
    **{(verb, who): "cani" for verb in ("can", "could", "may") for who in ("i", "we")},
    **{("this", noun): "here" for noun in ("repo", "repository", "codebase", "project")},
}


class Token(NamedTuple):
    text: str
    word: str  # In lower case; "" if it can only be a name.


def tokens_of(question: str) -> list[Token]:
    tokens: list[Token] = []
    for ticked, quoted, bare in _TOKEN.findall(question.replace("\u2019", "'")):
        for token in _bare(bare) if bare else [Token((ticked or quoted).strip(), "")]:
            if tokens and (joined := _PAIRS.get((tokens[-1].word, token.word))):
                tokens[-1] = Token(joined, joined)
            else:
                tokens.append(token)
    return tokens


def is_continuation(question: str) -> bool:
    opening = " ".join(re.findall("[a-z_]+", question[:40].lower()))
    return f"{opening.removeprefix('ok ')} ".startswith(tuple(f"{w} " for w in CONTINUATIONS))


def _bare(text: str) -> list[Token]:
    text = text.rstrip(".:") if text.strip(".:") else ""
    if spelled := _SPELLED_OUT.get(text.lower()):
        return [Token(word, word) for word in spelled.split()]
    stem, apostrophe, ending = text.rpartition("'")
    if apostrophe and ending in _ENDINGS:
        return [*_bare(stem), Token(ending, _ENDINGS[ending])]
    if len(text) > 2 and text[0] + text[-1] in ("''", "**"):
        return [Token(text[1:-1], "")]
    text = text.lstrip("(") if "(" in text[1:] else text.strip("()")
    if text != "/" and not any(map(str.isalnum, text)):
        return []
    is_word = text.isalpha() and (text[1:].islower() or len(text) == 1 or text.isupper())
    return [Token(text, text.lower() if is_word or text[:1].isdigit() else "")]
