"""Formats a moment by a .NET or strftime pattern, in English whatever the machine's locale."""

import re
from datetime import UTC, datetime, timedelta

from toolwire import ToolError
from toolwire_tools.messages import quote, refusal

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

# .NET's one-letter formats, in its invariant culture.
_STANDARD = {
    "d": "MM/dd/yyyy",
    "D": "dddd, dd MMMM yyyy",
    "f": "dddd, dd MMMM yyyy HH:mm",
    "F": "dddd, dd MMMM yyyy HH:mm:ss",
    "g": "MM/dd/yyyy HH:mm",
    "G": "MM/dd/yyyy HH:mm:ss",
    "s": "yyyy-MM-ddTHH:mm:ss",
    "t": "HH:mm",
    "T": "HH:mm:ss",
    "u": "yyyy-MM-dd HH:mm:ssZ",
    **dict.fromkeys("mM", "MMMM dd"),
    **dict.fromkeys("oO", "yyyy-MM-ddTHH:mm:ss.fffffffK"),
    **dict.fromkeys("rR", "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
    **dict.fromkeys("yY", "yyyy MMMM"),
}
_LITERAL = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\\."""
_PIECE = re.compile(rf"(?P<literal>{_LITERAL})|(?P<run>([A-JL-Za-z])\3*|K)|.", re.DOTALL)
_ALIASES = {"YYYY": "yyyy", "YY": "yy", "DD": "dd"}

# The C library's own strftime differs between systems and follows the locale.
_DIRECTIVE = re.compile(r"%(-?)(:z|.?)|(?<=%[A-Za-z])Z\b", re.DOTALL)
_DIRECTIVES = {
    "a": "ddd",
    "A": "dddd",
    "b": "MMM",
    "B": "MMMM",
    "d": "dd",
    "f": "ffffff",
    "F": "yyyy-MM-dd",
    "h": "MMM",
    "H": "HH",
    "I": "hh",
    "m": "MM",
    "M": "mm",
    "n": "\n",
    "p": "tt",
    "r": "hh:mm:ss tt",
    "R": "HH:mm",
    "S": "ss",
    "t": "\t",
    "y": "yy",
    "Y": "yyyy",
    ":z": "zzz",
    "%": "'%'",
    **dict.fromkeys("Dx", "MM/dd/yy"),
    **dict.fromkeys("TX", "HH:mm:ss"),
}


def format_moment(moment: datetime, pattern: str) -> str:
    if len(pattern) == 1:
        if pattern not in _STANDARD:
            raise _invalid(f"A one-character format must be one of {' '.join(_STANDARD)}.")
        return _custom(moment.astimezone(UTC) if pattern in "rRu" else moment, _STANDARD[pattern])
    if re.fullmatch(r"%[dfFghHKmMstyz]", pattern):  # How .NET asks for one field alone.
        return _field(moment, pattern[1])
    # A % in .NET's quotes is text, but the apostrophe of "It's %H" opens no quote.
    if re.search(r"%[-:]?[A-Za-z]", re.sub(rf"(?!(?<=\w)')(?:{_LITERAL})", " ", pattern)):
        return _DIRECTIVE.sub(lambda found: _directive(moment, found), pattern)
    return _custom(moment, pattern)


def _custom(moment: datetime, pattern: str) -> str:
    text = ""
    for piece in _PIECE.finditer(pattern):
        if literal := piece["literal"]:
            quoted = literal if literal[0] == "\\" else literal[1:-1]
            text += re.sub(r"(?s)\\(.)", r"\1", quoted)
        elif run := piece["run"]:
            field = _field(moment, _ALIASES.get(run, run))
            text = text + field if field else text.removesuffix(".")
        elif piece[0] in "'\"":
            raise _invalid(f"The quote at position {piece.end()} is never closed.")
        elif piece[0] in "\\%":
            raise _invalid(f"The {piece[0]} at position {piece.end()} needs a \\ before it.")
        else:
            text += piece[0]
    return text


def _field(moment: datetime, run: str) -> str:
    """The text for a run of one letter."""
    letter, length = run[0], len(run)
    hour = moment.hour % 12 or 12
    match letter:
        case "y":
            return f"{moment.year if length > 2 else moment.year % 100:0{length}}"
        case "M" | "d" if length > 2:
            name = _MONTHS[moment.month - 1] if letter == "M" else _DAYS[moment.weekday()]
            return name[:3] if length == 3 else name
        case "M" | "d" | "H" | "h" | "m" | "s":
            values = (moment.month, moment.day, moment.hour, hour, moment.minute, moment.second)
            return f"{values['MdHhms'.index(letter)]:0{min(length, 2)}}"
        case "f" | "F":
            if length > 7:
                raise _invalid(f"A fraction of a second has at most seven {letter}.")
            digits = f"{moment.microsecond:06}0"[:length]
            return digits if letter == "f" else digits.rstrip("0")
        case "t":
            return ("AM" if moment.hour < 12 else "PM")[:length]
        case "z":
            return _offset(moment, length)
        case "K":
            return _offset(moment, 3)
        case "Z":
            return _offset(moment, 3) if moment.utcoffset() else "Z"
        case "g":
            return "A.D."
    return run


def _offset(moment: datetime, length: int) -> str:
    offset = moment.utcoffset() or timedelta()
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    sign = "-" if offset < timedelta() else "+"
    return f"{sign}{hours:0{length}}" if length < 3 else f"{sign}{hours:02}:{minutes:02}"


def _directive(moment: datetime, found: re.Match[str]) -> str:
    unpadded, letter = found.groups()
    match letter:
        case None:  # The Z of %H:%M:%SZ.
            text = _field(moment, "Z")
        case _ if letter in _DIRECTIVES:
            text = _custom(moment, _DIRECTIVES[letter])
        case "G" | "j" | "u" | "U" | "V" | "w" | "W" | "z" | "Z":  # The same everywhere.
            text = moment.strftime(f"%{letter}")
        case "c":
            text = moment.ctime()
        case "e" | "k" | "l":
            text = _field(moment, "dHh"["ekl".index(letter)]).rjust(2)
        case "P":
            text = _field(moment, "tt").lower()
        case "s":
            text = str(int(moment.replace(microsecond=0).timestamp()))
        case _:
            raise _invalid(f"{quote(found[0])} is no strftime directive. Write %% for a % sign.")
    return re.sub(r"^[0 ]+(?=\d)", "", text) if unpadded else text


def _invalid(problem: str) -> ToolError:
    return refusal("FORMAT_INVALID", f"{problem} A format looks like yyyy-MM-dd 'at' HH:mm.")
