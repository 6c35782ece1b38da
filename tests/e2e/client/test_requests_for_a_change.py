"""How many requests a change costs a real client, and that the server still knows what it holds."""

from datetime import UTC, datetime, timedelta


def routes_of_a_sync(laptop, wire):
    wire.requests.clear()
    laptop.sync()
    return [request.route for request in wire.requests]


def exempt(team, **whom):
    until = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    terms = {"rule": team.rule, "reason": "Why", "expires": until, **whom}
    team.hub.api("POST", "exemptions/", terms)


def test_one_for_anothers_change_and_two_for_its_own(laptop, team, new_team, wire):
    def reported_index():
        return team.record(laptop)["report"]["index"]

    other, first = new_team(), reported_index()
    other.forbid("theirs")
    exempt(other, group=other.name)
    assert (routes_of_a_sync(laptop, wire), reported_index()) == (["check-in"], first)
    assert routes_of_a_sync(laptop, wire) == ["check-in"]
    assert (second := reported_index()) != first

    exempt(team, device=int(laptop.status()["device"]))
    assert routes_of_a_sync(laptop, wire) == ["check-in", "check-in"]
    assert reported_index() != second

    team.forbid("new")
    assert routes_of_a_sync(laptop, wire) == ["check-in", "check-in"]
    assert [it["number"] for it in team.record(laptop)["releases"]] == [2]
