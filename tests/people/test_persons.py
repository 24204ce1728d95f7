import pytest

from qualipred.errors import InputError
from qualipred.people.group_numbers import group_column
from qualipred.people.persons import Persons, unused_name


@pytest.fixture
def crowd(ranked):
    """Tracks 1 and 2 are named, 3 resembles them, 4 and 5 are suggested, 6 is alone and 7 dismissed."""
    faces = {"track": range(1, 8), "miss": [0.05, 0.04, 0.01, 0.03, 0.02, 0.06, 0.001]}
    faces |= {"person": ["Person 1"] * 2 + [""] * 5, "review": [""] * 6 + ["dismissed"]}
    return ranked(**faces, group=group_column(ranked(**faces).faces.rows, [[1, 2], [3, 4]]))


def test_a_suggestion_never_carries_a_name(crowd):
    assert crowd.faces.rows["group"].tolist() == [1, 1, 1, 4, 4, 6, 7]
    found = [
        (each.label, each.tracks, each.resembles, crowd.ids[each.positions].tolist())
        for each in Persons(crowd)
    ]
    assert found == [
        ("Group 1", (3,), "Person 1", [2]),
        ("Group 4", (5, 4), "", [4, 3]),
        ("Person 1", (2, 1), "", [1, 0]),
        ("Track 6", (6,), "", [5]),
    ]
    everyone = Persons(crowd)
    assert everyone.numbers.tolist() == [3, 4, 1, 6] and crowd.ids[everyone.bests].tolist() == [2, 4, 1, 5]
    assert everyone.place_of_track[1:8].tolist() == [2, 2, 0, 1, 1, 3, -1]


def test_people_are_found_as_users_type_them(crowd):
    everyone = Persons(crowd)
    assert [each.number for each in everyone.find([" person 1", "GROUP4", "track 6"])] == [1, 4, 6]
    assert unused_name(["person 1", "Person 3"]) == "Person 2"
    with pytest.raises(InputError, match="The case has: Group 1, Group 4, Person 1"):
        everyone.find(["Nobody"])


def test_names_overrule_a_suggestion(ranked):
    rows = ranked(track=range(1, 6), person=["A", "B", "", "", "A"]).faces.rows
    assert group_column(rows, [[0, 1, 2, 3]]).tolist() == [1, 2, 3, 3, 1]
    assert group_column(rows, [[0, 1, 2, 3], [1, 2], [99]]).tolist() == [1, 2, 2, 1, 1]
