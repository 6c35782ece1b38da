"""Queued messages and locks name tasks, so a task keeps its name when its code moves."""

from policyhub import jobs
from policyhub.celery import app

SECONDS = {
    "policyhub.accounts.tasks.forget_expired_sessions": 21600,
    "policyhub.accounts.tasks.send_waiting_mail": 2,
    "policyhub.devices.tasks.record_adoptions": 5,
    "policyhub.devices.tasks.retire_ephemeral": 600,
    "policyhub.exports.tasks.forget_old_alerts": 3600,
    "policyhub.exports.tasks.forward": 5,
    "policyhub.exports.tasks.raise_alerts": 60,
    "policyhub.inventory.tasks.forget_abandoned_uploads": 3600,
    "policyhub.inventory.tasks.pull": 2,
    "policyhub.inventory.tasks.rejoin": 600,
    "policyhub.operations.tasks.pulse": 60,
    "policyhub.questions.tasks.close_and_forget": 600,
    "policyhub.reports.tasks.apply_retention": 3600,
    "policyhub.reports.tasks.review_devices": 15,
    "policyhub.reports.tasks.take_census": 60,
    "policyhub.rollouts.tasks.watch_rollouts": 30,
    "policyhub.signing.tasks.prune_targets": 3600,
    "policyhub.signing.tasks.renew_metadata": 600,
    "policyhub.tools.tasks.drop_lists": 60,
}


def test_the_tasks_keep_their_names_and_periods():
    assert jobs.schedule() == SECONDS
    beat = {entry["task"]: entry["schedule"] for entry in app.conf.beat_schedule.values()}
    assert beat == SECONDS
    registered = {name for name in app.tasks if name.startswith("policyhub.")}
    assert registered == {*SECONDS, "policyhub.accounts.tasks.send_mail"}
