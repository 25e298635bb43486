"""The one error that users see, and help with wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from os import PathLike

_MOST_CHOICES_SHOWN = 12


class InputError(ValueError):
    """Bad input or config. Each problem names its cause and the way out."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class KeyedError(InputError):
    """One problem. `key` is the setting that corrects it, or None if only the file can."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(f"{message} ({key})" if key else message)
        self.message = message
        self.key = key


class InputErrors:
    """Gathers problems, to raise them as one error. Their keys all lie under `section`."""

    def __init__(self, section: str = "") -> None:
        self._section = section
        self._problems: list[str] = []
        self._is_raised = False

    def add(self, message: str, key: str | None = None) -> None:
        self._problems.append(f"{message} ({self._section}{key})" if key else message)

    def extend(self, messages: Iterable[str]) -> None:
        self._problems += messages

    @contextmanager
    def gathered(self, key: str | None = None, prefix: str = "") -> Iterator[None]:
        """Note an error in the block and carry on after it. `key` serves where it has none."""
        try:
            yield
        except KeyedError as error:
            self.add(prefix + error.message, error.key or key)
        except InputError as error:
            if self._is_raised:  # by `raise_any` within the block
                raise
            for problem in error.problems:
                self.add(prefix + problem, key)
        except MemoryError:
            self.add(f"{prefix}The table does not fit in memory. Use fewer rows or columns.", key)

    def raise_any(self) -> None:
        if self._problems:
            self._is_raised = True
            raise InputError(*dict.fromkeys(self._problems)) from None


@contextmanager
def refusing(failure: str, remedy: str) -> Iterator[None]:
    """Turn what a library raises on a user's object into an `InputError`, which keeps the cause."""
    try:
        yield
    except (InputError, OSError, MemoryError, Warning):  # a warning is raised only on request
        raise
    except Exception as error:
        cause = " ".join(str(error).strip().split("\n\n")[0].split()).rstrip(".")
        raise InputError(f"{failure} ({type(error).__name__}: {cause}). {remedy}") from error


def require(is_right: bool, wanted: str, given: object, argument: str) -> None:
    """Refuse an argument of a function of the Python interface."""
    if not is_right:
        shown = repr(given) if isinstance(given, str | int | float) else type(given).__name__
        raise InputError(f"Give {wanted}, not {shown}. ({argument})")


def require_path(given: object, argument: str) -> None:
    require(isinstance(given, str | PathLike) and "\0" not in str(given), "a path", given, argument)


def require_names(given: object, argument: str) -> None:
    names = given if isinstance(given, list | tuple | set | frozenset) else [given]
    require(all(isinstance(name, str) for name in names), "a name or a list", given, argument)


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    names = list(by_folded.values())
    if not names:
        return "There are none to choose from."
    more = ", ..." if len(names) > _MOST_CHOICES_SHOWN else "."
    return f"Choose from: {', '.join(names[:_MOST_CHOICES_SHOWN])}{more}"
