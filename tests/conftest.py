from pathlib import Path

import pytest
from hypothesis import settings
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

pytest.register_assert_rewrite("support")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


class TextFile(SingleFileSnapshotExtension):
    """One plain file for each case, under the top-level snapshots/."""

    _write_mode = WriteMode.TEXT
    file_extension = "txt"

    @classmethod
    def dirname(cls, *, test_location):
        return str(Path(__file__).parents[1] / "snapshots" / test_location.basename)


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(TextFile)
