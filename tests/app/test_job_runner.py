import threading

from prognet.errors import InputError
from prognet_app.jobs import JobRunner


def test_a_result_arrives_on_the_gui_thread(context, user):
    threads = []
    context.jobs.start(
        "job",
        lambda _: threading.current_thread(),
        done=lambda worker: threads.extend([worker, threading.current_thread()]),
    )
    user.settle()
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_a_superseded_job_cannot_land_even_if_it_ignores_the_request_to_stop(context, user):
    gate, landed = threading.Event(), []
    context.jobs.start(
        "job", lambda _: gate.wait(), done=landed.append, cancelled=lambda: landed.append("no")
    )
    context.jobs.start("job", lambda _: "new", done=landed.append)
    user.settle()
    gate.set()
    assert context.jobs.wait(60)
    user.settle()
    assert landed == ["new"]


def test_a_result_that_is_already_queued_does_not_land_after_a_cancel(context, user):
    landed = []
    context.jobs.start("job", lambda _: 1, done=landed.append, cancelled=lambda: landed.append("cancelled"))
    assert context.jobs.wait(60)
    context.jobs.cancel("job")
    user.settle()
    assert landed == ["cancelled"]


def test_opening_another_study_stops_the_earlier_ones_jobs(context):
    def work(progress):
        while not threading.Event().wait(0.005):
            progress.check()

    context.jobs.start("job", work)
    context.state.open_study()
    assert context.jobs.idle
    assert context.jobs.wait(60)


def test_bad_input_is_a_message_and_anything_else_a_crash(qtbot):
    jobs, messages, crashes = JobRunner(), [], []
    jobs.refused.connect(messages.append)
    jobs.crashed.connect(crashes.append)

    def refuse(_):
        raise InputError("a.tsv is empty.")

    jobs.start("bad input", refuse)
    jobs.start("bug", lambda _: 1 / 0)
    qtbot.waitUntil(lambda: jobs.idle)
    assert messages == ["a.tsv is empty."]
    assert [type(error) for error in crashes] == [ZeroDivisionError]
