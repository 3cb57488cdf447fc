import re


class Error(Exception):
    """The base of all of tilesim's errors."""


class InputError(Error, ValueError):
    """A file, an array or a setting cannot be used."""


class FaultError(Error):
    """The simulated program faulted, or the sanitizer has a finding."""


class MismatchError(Error, AssertionError):
    """A check did not pass. The message is its diagnosis."""


class InternalError(Error):
    """A bug in tilesim."""


# The library's messages speak of the command's flags.
_KEYWORDS = {
    "--against MODEL, --baseline FILE, or a case with outputs": "against=MODEL or outputs=ARRAYS",
    "--against": "`against`",
    "--dim": "`dims`",
    "--signature": "`signature`",
    "--from": "`from_`",
    "--to": "`to`",
    "--state": "`state`",
    "--stream": "`stream`",
    "--generate": "`generate`",
    "--weights": "`weights`",
    "--accuracy": "`accuracy`",
    "--folds": "`folds`",
    "--timing-only": "timing_only=True",
    "--no-sanitize": "sanitize=False",
    "--max-cycles": "max_cycles",
    "--set": "settings",
    "--vary": "vary",
    "-i": "`inputs`",
    "by this command": "here",
}
_FLAG = re.compile(rf"(?<!\S)(?:{'|'.join(_KEYWORDS)})(?=[\s:;,]|$)")


def text_of(raw: bytes) -> str:
    """Names from a file need not be UTF-8."""
    return raw.decode(errors="replace")


def error_for(status: int, message: bytes) -> Error:
    """From the status with which the command would exit."""
    kind = {2: InputError, 3: FaultError}.get(status, InternalError)
    return kind(_FLAG.sub(lambda flag: _KEYWORDS[flag[0]], text_of(message)))
