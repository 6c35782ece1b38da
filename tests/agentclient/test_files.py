import os
import resource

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


def test_a_write_that_fails_halfway_leaves_the_old_file_and_no_scratch_file(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            files.write_atomic(str(path), b"x" * 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["file"], b"old")


def test_a_write_leaves_the_scratch_file_of_a_writer_that_is_still_at_work(tmp_path):
    (busy := tmp_path / ".other.0000.policyhub-tmp").touch()
    files.write_atomic(str(tmp_path / "file"), b"x")
    assert busy.exists()


def test_a_link_to_the_same_bytes_is_replaced_all_the_same(tmp_path):
    files.write_atomic(str(tmp_path / "target"), b"x", mode=0o777)
    (tmp_path / "link").symlink_to("target")
    assert files.write_atomic(str(tmp_path / "link"), b"x", mode=0o777)
    assert not (tmp_path / "link").is_symlink()


def test_a_link_is_not_read_through_where_that_is_forbidden(tmp_path):
    (tmp_path / "target").write_text("x")
    (tmp_path / "link").symlink_to("target")
    assert files.read(str(tmp_path / "link"), 1) == b"x"
    with pytest.raises(OSError, match="symbolic link"):
        files.read(str(tmp_path / "link"), 1, follow=False)


def test_a_file_in_the_place_of_a_folder_is_an_error(tmp_path):
    (tmp_path / "folder").touch()
    with pytest.raises(FileExistsError):
        files.make_dirs(str(tmp_path / "folder"))
