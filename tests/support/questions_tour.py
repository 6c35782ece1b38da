"""The back-test's and the hunts' part of the walk through the console."""

from policyhub.questions.models import Question
from tests.support.questions import Answerer


def questions(tour):
    """An admin back-tests a draft, hunts for a package, and drafts its block."""
    laptop = Answerer("ASKED")
    tour.open("/settings/").fill(questions="hunts").press("Save")
    tour.open("/sets/base/edit/").press("Back-test").says("0 of")
    laptop.answer(Question.objects.first(), actions=7, new=5)
    tour.main.get_by_text("100 actions").wait_for()  # The page fills in by itself.
    tour.follow("Asked by admin").press("Stop").says("admin stopped it")
    tour.open("/hunts/").follow("New hunt").fill(names="left-pad", reason="SEC-2")
    tour.press("Ask the fleet")
    laptop.answer(Question.objects.first(), actions=2, new=2)
    tour.open("/hunts/").follow("package left-pad").says("ASKED")
    tour.press("Draft the rule").says("Drafted no-left-pad")
