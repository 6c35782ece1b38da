from policyhub.jobs import periodic
from policyhub.questions import closing


@periodic(600)
def close_and_forget() -> None:
    closing.close_expired()
    closing.forget_old()
