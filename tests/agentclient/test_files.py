import os

import pytest

from agentclient import files
from agentclient.errors import ClientError, LimitError


def test_a_write_makes_readable_folders_and_files_whatever_the_umask(tmp_path):
    before = os.umask(0o077)
    try:
        files.write_atomic(str(tmp_path / "a" / "b"), b"x")
    finally:
        os.umask(before)
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o755
    assert (tmp_path / "a" / "b").stat().st_mode & 0o777 == 0o644


def test_only_other_bytes_or_another_mode_cause_a_write(tmp_path):
    path = str(tmp_path / "file")
    assert files.write_atomic(path, b"x")
    assert not files.write_atomic(path, b"x")
    assert files.write_atomic(path, b"x", mode=0o600)
    assert files.write_atomic(path, b"", mode=0o600)
    assert os.listdir(tmp_path) == ["file"]


def test_a_write_replaces_a_link_and_leaves_its_target(tmp_path):
    (tmp_path / "target").write_text("x")
    (tmp_path / "link").symlink_to("target")
    files.write_atomic(str(tmp_path / "link"), b"y")
    assert (tmp_path / "target").read_text() == "x"


def test_a_write_clears_what_a_killed_writer_left(tmp_path):
    left = tmp_path / ".file.0000.policyhub-tmp"
    left.touch()
    os.utime(left, (0, 0))
    files.write_atomic(str(tmp_path / "file"), b"x")
    assert not left.exists()


def test_reading_refuses_pipes_and_large_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "large").write_bytes(b"xx")
    with pytest.raises(OSError, match="Not a regular file"):
        files.read(str(tmp_path / "pipe"), 1)
    with pytest.raises(LimitError):
        files.read(str(tmp_path / "large"), 1)
    assert files.read(str(tmp_path / "absent"), 1) is None


def test_a_held_lock_excludes_a_second_holder(tmp_path):
    path = str(tmp_path / "lock")
    with files.Lock(path), pytest.raises(ClientError), files.Lock(path, wait=0):
        pass
