"""Publishing leaves one whole run to read, whenever it is stopped."""

import errno
import fcntl
import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foldwise import InputError
from foldwise.files import read_json, write_json, write_text
from foldwise.store import publish as publishing
from foldwise.store.earlier import folder_of, read_whole
from foldwise.store.folder import Folder
from foldwise.store.lock import claim, is_in_use, locked


def publish(folder, text, names=("a.txt", "deep/b.txt")):
    claim(folder)
    stage = folder.work / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    for name in names:
        write_text(stage / name, text)
    write_text(stage / "same.txt", "same")
    write_json(stage / "run.json", {"format_version": 1})
    publishing.publish(folder, stage, publishing.seal_stage(stage))
    return read_json(folder.out / "run.json")


def texts(out, run):
    names = [name for name in run["files"] if name != "same.txt"]
    return read_whole(out, run, lambda folder: {(folder / name).read_text() for name in names})


def test_a_replaced_run_serves_its_own_files_until_they_are_freed(tmp_path):
    folder = Folder(tmp_path)
    first, second = publish(folder, "first"), publish(folder, "second", ["a.txt"])
    assert (texts(tmp_path, first), texts(tmp_path, second)) == ({"first"}, {"second"})
    assert (folder_of(tmp_path, first) / "same.txt").samefile(tmp_path / "same.txt")

    assert publish(folder, "first") == first
    assert folder_of(tmp_path, first) == tmp_path
    shutil.rmtree(folder.earlier)
    with pytest.raises(InputError, match="foldwise clean"):
        texts(tmp_path, second)


def test_a_read_that_a_later_run_overtakes_is_repeated(tmp_path):
    folder, later = Folder(tmp_path), ["second"]
    first = publish(folder, "first")

    def read(source):
        while later:
            publish(folder, later.pop())
        return (source / "a.txt").read_text()

    assert read_whole(tmp_path, first, read) == "first"


def test_publishing_that_is_stopped_at_any_step_leaves_one_whole_run(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def stop_after(steps, patch):
        count = itertools.count()
        for name in ("replace", "rename", "unlink", "hardlink_to", "touch"):
            original = getattr(Path, name)

            def step(*arguments, real=original, **options):
                if next(count) >= steps:
                    raise Killed
                return real(*arguments, **options)

            patch.setattr(Path, name, step)

    seen, refusals = set(), 0
    for steps in itertools.count():
        folder = Folder(tmp_path / str(steps))
        publish(folder, "first")
        try:
            with monkeypatch.context() as patch:
                stop_after(steps, patch)
                publish(folder, "second", ["a.txt", "c.txt"])
            break
        except Killed:
            run = read_json(folder.out / "run.json")
        [text] = texts(folder.out, run)
        seen.add(text)
        bare = shutil.copytree(folder.out, tmp_path / "bare", ignore=lambda *_: ["work"])
        try:
            assert texts(bare, run) == {text}
        except InputError:
            refusals += 1
        shutil.rmtree(bare)
        assert texts(folder.out, publish(folder, "third")) == {"third"}
    assert seen == {"first", "second"}
    assert refusals


def test_work_may_lie_on_another_file_system(tmp_path, monkeypatch):
    folder = Folder(tmp_path)

    def within_one(real):
        def call(path, other):
            if path.is_relative_to(folder.work) != other.is_relative_to(folder.work):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            return real(path, other)

        return call

    for name in ("replace", "rename", "hardlink_to"):
        monkeypatch.setattr(Path, name, within_one(getattr(Path, name)))
    first = publish(folder, "first")
    assert texts(tmp_path, publish(folder, "second")) == {"second"}
    assert texts(tmp_path, first) == {"first"}
    (tmp_path / "a.txt").write_text("mine")
    publish(folder, "third")
    assert [path.read_text() for path in folder.work.glob("edited/*/a.txt")] == ["mine"]


@pytest.mark.parametrize("lacking", ["flock", "fcntl"])
def test_without_flock_a_second_run_is_refused_until_the_first_has_ended(
    tmp_path, monkeypatch, lacking
):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    if lacking == "fcntl":
        monkeypatch.setitem(sys.modules, "fcntl", None)
    folder = Folder(tmp_path)
    with locked(folder):
        holder = read_json(folder.work / "holder.json")
        assert holder["pid"] == os.getpid()
    assert not is_in_use(folder)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        write_json(folder.work / "holder.json", holder | {"pid": other.pid})
        with pytest.raises(InputError, match="Another foldwise run"), locked(folder):
            pass
    with locked(folder):
        assert is_in_use(folder)
