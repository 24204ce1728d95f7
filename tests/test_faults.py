from qualipred.errors import InputError
from qualipred.faults import explain, fault_log


def test_the_command_line_keeps_the_traceback_of_its_own_fault(cli, monkeypatch):
    def faulty_reader(*arguments):
        raise IndexError("one too far")

    monkeypatch.setattr("qualipred.quality.imported.read_quality", faulty_reader)
    outcome = cli("predict", "--quality", "q.csv")
    assert outcome.status == 2 and str(fault_log()) in outcome.err and "Traceback" not in outcome.err
    assert "in faulty_reader" in fault_log().read_text("utf-8")


def test_each_error_is_blamed_on_its_cause():
    assert explain(InputError("a.mp4 is empty.")) == "a.mp4 is empty."
    assert "x.csv: Permission denied" in explain(PermissionError(13, "Permission denied", "x.csv"))
    assert "library that Qualipred needs cannot load" in explain(ImportError("DLL load failed"))
