import pytest

from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import load_detector
from qualipred.faces.stills import find_faces
from qualipred.media.frame import Frame
from qualipred.workflows.demo import sample_portrait


@pytest.fixture(scope="session")
def portrait():
    """The sample portrait and its face's landmarks."""
    image = sample_portrait()
    return image, find_faces(Frame.from_array(image), load_detector(), Analyser()).landmarks[0]
