"""Hides what looks like a secret in the free text that the simulated VM's agents print."""

import re

from tgcview.events.masking import MASK

_WORDS = re.compile(r"[A-Z]++(?![a-z])|[A-Z]+(?=[A-Z][a-z])|[A-Z]?[a-z]++")
_SECRET_PART = re.compile(
    r"passw(?:or)?d|pass_?phrase|passcode|secret|credential|token(?!i[sz])|webhook|(?:api|access|private)key"
)
_SECRET_WORD = re.compile(
    r"(?!bypass|compass)\w*(?:pass|pwd|keys?)|pw|psw|psk|pin|pat|otp|auth|authorization|bearer|jwt|creds?"
    r"|sig|signature|cookie|salt|hmac|sas|dsn"
)
_ABOUT_A_SECRET = re.compile(
    r"(?:type|path|file|dir|directory|location|store|provider|algorithms?|alias|size|length|enabled|timeout"
    r"|ttl|class|factory|mode|\.jar|\.so|\.dll|(?:token|auth).?(?:url|uri|endpoint))$"
)
"""The end of a name that says where a secret is or what kind it is, as in keyStoreType."""

_NAME = re.compile(r"""(?<![\w.\[\]-])([\w.\[\]-]++)(\\?["']?\s*+[=:]|\s)""")
_QUOTED = re.compile(
    r"""(?:"(?:[^"\\]|\\.)*+(?:"|\\?\Z)|'[^']*+(?:'|\Z)|\{[^}]*+(?:\}++|\Z))\S*?(?=[\s,;&}]|\Z)""", re.S
)
_NEXT_FLAG = r"\s--?[A-Za-z]"
_VALUE_ENDS = {
    before: re.compile(rf"[{separators}]\s?[A-Za-z][\w. -]{{0,64}}+=|{_NEXT_FLAG}")
    for befores, separators in ((",", ","), (";", ";"), ("?&", "&"), ("=:", ",;&"))
    for before in befores
}
"""By the character before the name. A separator ends a value only if another option follows it."""
_FLAG_ENDS = re.compile(_NEXT_FLAG)

_AUTHORITY = re.compile(r"://(?=([^\s/:@?]*+)(:?))")
_URL_END = re.compile(rf"{_NEXT_FLAG}|://|\Z")
_PORT = re.compile(r"\d{1,5}(?:/[^\s?;@]{0,1024}+)?+(?:[?;,\s]|\Z)|\$\{")
_SHAPES = re.compile(
    r"(?i:(jdbc:oracle:\w{1,8}:[^\s/@:]{1,128}+/))(?:[^@]{1,256}+(?=@)|\S++)"
    r"|\b((?:Bearer|Basic) |hooks\.slack\.com/\w+/|(?:/api|\.com)/webhook\w*/)[\w.~+/=@-]{8,}+"
    r"|(?<![\w-])(?:eyJ[\w-]{8,}+[\w.-]*+|A[KS]IA[0-9A-Z]{12,}+|(?:gh[opsu]_|glpat-|xox[abps]-|sk[-_])[\w-]{16,}+)"
)


def mask_text(text: str) -> str:
    """A secret value runs to its closing quote, or else to the next option."""
    text = _mask_values(_mask_user_info(text))
    return _SHAPES.sub(lambda found: (found[1] or found[2] or "") + MASK, text)


def _is_secret(name: str) -> bool:
    name = name.removeprefix("-D")[-256:]
    if _ABOUT_A_SECRET.search(name.lower()):
        return False
    words = (word.lower() for word in _WORDS.findall(name))
    return bool(_SECRET_PART.search(name.lower())) or any(map(_SECRET_WORD.fullmatch, words))


def _mask_values(text: str) -> str:
    parts: list[str] = []
    done = position = 0
    while found := _NAME.search(text, position):
        name, joint = found.groups()
        start = position = found.end()
        before = text[found.start() - 1 : found.start()]
        if joint.isspace() and not name.startswith("-"):
            continue
        # A bare colon also separates the entries of a path, and a host from its port.
        if joint == ":" and (before in ("/", "\\", "@") or not _SECRET_PART.search(name.lower())):
            continue
        if not _is_secret(name):
            continue
        while text[start : start + 1].isspace():
            start += 1
        if start == len(text) or (start > position and _FLAG_ENDS.match(text, start - 1)):
            continue
        mask = MASK
        if quoted := _QUOTED.match(text, start):
            end, mask = quoted.end(), text[start] + MASK + text[start].replace("{", "}")
        else:
            ends = _FLAG_ENDS if name.startswith("-") else _VALUE_ENDS.get(before, _FLAG_ENDS)
            following = ends.search(text, start)
            end = following.start() if following else len(text)
        if text[start:end] not in ("", "true", "false"):
            parts += text[done:start], mask
            done = end
        position = end
    return "".join(parts) + text[done:]


def _mask_user_info(text: str) -> str:
    parts: list[str] = []
    done = 0
    for found in _AUTHORITY.finditer(text):
        user, colon = found.groups()
        start = found.end() + len(user) + len(colon)
        if found.end() < done:
            continue
        if not colon:
            # A user without a password is usually a token.
            start, end = found.end(), start if text.startswith("@", start) else -1
        elif user.startswith("[") or _PORT.match(text, start):
            continue
        else:
            # A password may hold @ and /. The VM may also have cut the argument before the @.
            limit = next(_URL_END.finditer(text, start)).start()
            end = text.rfind("@", start, limit)
            if end < 0 and text.endswith("...", start, limit):
                end = limit
        if end > start:
            parts += text[done:start], MASK
            done = end
    return "".join(parts) + text[done:]
