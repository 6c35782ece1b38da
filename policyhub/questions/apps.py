from django.apps import AppConfig


class QuestionsConfig(AppConfig):
    name = "policyhub.questions"

    def ready(self) -> None:
        from policyhub.policies import index, review
        from policyhub.policies.models import Change
        from policyhub.questions import asking, closing
        from policyhub.signing.repository import index_signed

        index.question_source(asking.for_index)
        review.on_approval(Change.Kind.HUNT, asking.apply)
        index_signed.connect(closing.note_signed)
