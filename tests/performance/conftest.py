import pytest

from benchmarks.simulation import simulate
from qualipred.evaluation.validation import validated_profile
from qualipred.performance.profile import Provenance
from qualipred.performance.training import TrainSettings


@pytest.fixture(scope="session")
def simulation():
    return simulate(4000, impostor_drift=0.4, non_mated=100)


@pytest.fixture(scope="session")
def default(simulation):
    return validated_profile(simulation.data(), Provenance("default", "simulated"), TrainSettings())


@pytest.fixture(scope="session")
def paper(simulation):
    settings = TrainSettings("paper", forms=("VVV",), components=(6,))
    return validated_profile(simulation.data(), Provenance("paper", "simulated"), settings)


@pytest.fixture(params=["default", "paper"])
def profile(request):
    return request.getfixturevalue(request.param)
