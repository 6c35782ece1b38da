"""The colour of each state, so that one word looks the same on every page."""

_WORDS = {
    "good": "proven ok active live stable approved granted enforced passed written allow complete "
    "completed published delivering resolved verified tested answered",
    "info": "installed candidate running record rolling-out info seen note open",
    "accent": "unprotected rewrite monitor simulated",
    "warn": "behind ask pending waiting paused best-effort medium warning expiring unsigned detect "
    "awaits-approval awaits-a-signature awaits-signature out-of-date",
    "orange": "drifted high in-force-until-signed offered-until-signed lifts-nothing "
    "client-too-old",
    "bad": "failing failed deny halted refused rejected revoked broken critical error firing",
    "dark": "missing",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split()}
SERIES = ("info", "accent", "good", "warn", "bad", "orange", "dark", "muted")


def tone_of(word: object, default: str = "muted") -> str:
    return _TONES.get(str(word).lower().replace(" ", "-").replace("_", "-"), default)
