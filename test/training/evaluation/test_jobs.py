import os
import signal
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

from emc_gaze_training.evaluation.jobs import OUT_OF_TIME, Job, run_jobs


def job(folder, name, work=None, needs=()):
    output = folder / name
    return Job(name=name, work=work or output.touch, output=output, needs=needs)


def problems(jobs, folder, **options):
    return {outcome.job.name: outcome.problem for outcome in run_jobs(jobs, folder / "logs", workers=2, **options)}


def test_a_job_that_fails_or_is_killed_stops_only_those_that_need_it(tmp_path):
    broken, first = job(tmp_path, "broken", partial(int, "x")), job(tmp_path, "first")
    jobs = [
        job(tmp_path, "second", partial(os.link, first.output, tmp_path / "second"), [first]),
        job(tmp_path, "blocked", needs=[broken]),
        job(tmp_path, "killed", partial(signal.raise_signal, signal.SIGKILL)),
        broken,
        first,
    ]
    found = problems(jobs, tmp_path)
    assert (found["first"], found["second"]) == ("", "")
    assert "invalid literal" in found["broken"]
    assert "code -9" in found["killed"]
    assert found["blocked"] == "It needs broken, which failed."


def test_a_job_whose_output_exists_is_not_run_again(tmp_path):
    done = job(tmp_path, "done", partial(int, "x"))
    done.output.touch()
    assert problems([done, job(tmp_path, "next", needs=[done])], tmp_path) == {"next": ""}


def test_a_training_waits_for_a_free_trainer_while_other_jobs_go_on(tmp_path):
    first = replace(job(tmp_path, "first", signal.pause), trains=True)
    second, other = replace(job(tmp_path, "second"), trains=True), job(tmp_path, "other")
    with closing(run_jobs([first, second, other], tmp_path / "logs", workers=3, trainers=1)) as outcomes:
        assert next(outcomes).job is other
    assert not (tmp_path / "logs/second.log").exists()
    assert not second.output.exists()


def test_jobs_are_stopped_at_the_deadline(tmp_path):
    endless = job(tmp_path, "endless", signal.pause)
    found = problems([endless, job(tmp_path, "later", needs=[endless])], tmp_path, deadline_s=time.monotonic() + 0.2)
    assert found == {"endless": OUT_OF_TIME, "later": OUT_OF_TIME}
