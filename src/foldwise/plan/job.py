"""What a rule's script is given."""

import errno
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from foldwise.plan.frozen import Run
from foldwise.store.folder import Folder

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Job:
    out: Path
    run_id: str
    input: dict[str, list[Path]]
    output: Path
    log: Path
    threads: int = 1
    dataset: str = ""
    model: str = ""
    part: int = 0

    @cached_property
    def run(self) -> Run:
        return Run.load(Folder(self.out), self.run_id)


def is_out_of_space(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_SPACE
