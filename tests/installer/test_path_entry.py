from hypothesis import given
from hypothesis import strategies as st

from installer.path_entry import edited

OURS = r"C:\Users\Müller\Qualipred\bin"


@given(st.text(r"C:\;%ab ", max_size=2000))
def test_removing_undoes_adding_whatever_the_path_held(path):
    added = edited(path, OURS, add=True)
    assert added.startswith(path) and added.split(";")[-1] == OURS
    assert edited(added, OURS, add=True) == added
    assert edited(added, OURS, add=False) == path


def test_another_spelling_is_the_same_entry():
    assert edited(f"%A%;{OURS.upper()}\\;B", OURS, add=False) == "%A%;B"
