import os
import threading
from pathlib import Path

import pytest

from prognet.errors import CancelledError
from prognet.runtime.ahead import Ahead
from prognet.runtime.atomic import atomic_write
from prognet.runtime.parallel import parallel_map, thread_count, using_threads
from prognet.runtime.progress import Progress


def test_maps_keep_their_order_and_do_not_nest():
    with using_threads(3):
        assert parallel_map(lambda item: (item, thread_count()), range(20)) == [
            (item, 1) for item in range(20)
        ]


def test_a_failure_is_raised_only_after_the_work_under_way_has_ended():
    started, failing, ended = threading.Event(), threading.Event(), []

    def work(item):
        if item == 0:
            started.wait()
            failing.set()
            raise KeyError
        started.set()
        failing.wait()
        threading.Event().wait(0.05)
        ended.append(item)

    with using_threads(2), pytest.raises(KeyError):
        parallel_map(work, range(50))
    assert ended == [1]


def test_no_item_starts_after_a_cancellation():
    progress, started = Progress(), []

    def work(item):
        started.append(item)
        progress.cancel()

    with using_threads(2), pytest.raises(CancelledError):
        parallel_map(work, range(50), progress)
    assert set(started) <= {0, 1}


def test_the_next_write_removes_an_abandoned_draft(tmp_path):
    with atomic_write(tmp_path / "project") as file:
        draft = Path(file.name)
    draft.write_text("patient data")
    os.utime(draft, (0, 0))
    with atomic_write(tmp_path / "project") as file:
        file.write(b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


@pytest.mark.parametrize("threads", [1, None])
def test_work_started_ahead_is_shown_only_while_it_is_awaited(threads):
    seen, go = [], threading.Event()

    def work(progress):
        with progress.stage("own", "Its own stage", 1):
            go.wait()
            progress.advance()
        return 7

    progress = Progress(lambda update: (seen.append(update.label), threading.Timer(0.2, go.set).start()))
    with using_threads(threads), Ahead(progress) as ahead:
        wait = ahead.start("wait", "Waiting", work)
        assert not seen
        assert wait() == 7
    assert (seen[0], seen[-1], list(progress.seconds)) == ("Waiting", "Its own stage", ["wait"])


def test_work_started_ahead_stops_with_its_block_or_its_run():
    def endless(progress):
        while True:
            progress.check()

    with Ahead(progress := Progress()) as ahead:
        ahead.start("wait", "Waiting", endless)
    progress.check()
    with Ahead(progress) as ahead:
        wait = ahead.start("wait", "Waiting", endless)
        threading.Timer(0.05, progress.cancel).start()
        with pytest.raises(CancelledError):
            wait()
