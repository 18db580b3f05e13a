"""Files are read in their own encoding, and replaced whole or not at all."""

import os
import resource
import signal
import stat
import sys

import pytest

from postrender import Error, files

from support import call

REPLACE = "from postrender import files; files.replace('a.yaml', b'new' * 9999)"


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_bytes(b"old")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_text_can_be_written_back_as_it_was(encoding):
    data = "\ufeffa: é😀\r\n".encode(encoding)
    source = files.decode(data, "a.yaml")
    assert source.text == "\ufeffa: é😀\r\n"
    assert source.text.encode(source.encoding) == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [("a:\nb: é".encode("latin-1"), "not UTF-8"), ("a:\nb: c".encode("utf-16")[:-1], "not UTF-16")],
)
def test_bytes_that_are_no_text(data, cause):
    with pytest.raises(Error, match=f"a.yaml:2: the text is {cause}"):
        files.decode(data, "a.yaml")


def test_the_mode_and_a_symlink_stay_and_a_hard_link_keeps_the_old_text(old, tmp_path):
    old.chmod(0o751)
    (tmp_path / "soft").symlink_to("a.yaml")
    (tmp_path / "hard").hardlink_to(old)
    files.replace(str(tmp_path / "soft"), b"new")
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", 0o751)
    assert (tmp_path / "soft").is_symlink()
    assert (tmp_path / "hard").read_bytes() == b"old"
    assert sorted(os.listdir(tmp_path)) == ["a.yaml", "hard", "soft"]


def test_a_new_file_gets_the_usual_mode(old, tmp_path):
    files.replace(str(tmp_path / "b.yaml"), b"new")
    assert (tmp_path / "b.yaml").stat().st_mode == old.stat().st_mode


def test_a_write_that_runs_out_of_room_leaves_only_the_old_file(old, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = call(sys.executable, "-B", "-c", REPLACE, cwd=tmp_path, preexec_fn=cap)
    assert "io: a.yaml: can't write it" in done.stderr
    assert (os.listdir(tmp_path), old.read_bytes()) == (["a.yaml"], b"old")


def test_a_kill_in_the_middle_of_the_write_leaves_the_old_file(old, tmp_path):
    fatal_limit = (
        "import resource, signal, postrender.files;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096));"
    )
    done = call(sys.executable, "-c", fatal_limit + REPLACE, cwd=tmp_path)
    assert (done.returncode, old.read_bytes()) == (-signal.SIGXFSZ, b"old")
    assert [name for name in os.listdir(tmp_path) if not name.startswith(".")] == ["a.yaml"]


def test_a_fifo_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    reader = os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    files.replace(str(tmp_path / "fifo"), b"new")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


def test_a_descriptors_file_is_added_to(old):
    with old.open("ab") as log:
        files.replace(f"/dev/fd/{log.fileno()}", b", new")
        log.write(b", last")
    assert old.read_bytes() == b"old, new, last"
