from policyhub.ui.filters import Query, _text


class Search(Query):
    q = _text("Part of a name.")
