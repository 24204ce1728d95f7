from pathlib import Path

from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan
from qualipred.workflows.similar import similar_tracks
from tests.recognizers.people import write_people


def test_the_same_person_is_suggested_first(tmp_path):
    photos = write_people(tmp_path / "photos", 4, 2)
    with Case.open(tmp_path / "case.qcase", create=True) as case:
        list(scan([photos], ScanSettings(workers=0), case))
        ranking = kept_ranking(case)
        person = ranking.table()["source"].astype(str).map(lambda source: Path(source).parent.name)
        face = ranking.ids[0]
        suggested = list(similar_tracks(case, ranking, face, load_recognizer("lgbphs")).scores)
    assert len(suggested) == 7 and face not in suggested
    assert person[suggested[0]] == person[face]
