import pandas as pd

from qualipred.workflows.casework import case_ranking


def test_a_case_keeps_its_policy_when_the_file_has_gone(case, cli, tmp_path):
    assert case_ranking(case)["grade"].ne("unsuitable").any()
    (policy := tmp_path / "lab.toml").write_text(
        "[limits]\neye_distance_px.low = 500\nglare.high = 0.1\n[marginal]\neye_distance_px.low = 400"
    )
    outcome = cli("rank", "--case", case.path, "--policy", policy)
    assert "none has a frame fit to submit" in outcome.out and "limits on glare" in outcome.err
    policy.unlink()
    cli("rank", "--case", case.path, "--out", tmp_path / "r.csv")
    case.refresh()
    assert set(pd.read_csv(tmp_path / "r.csv")["grade"]) == set(case_ranking(case)["grade"]) == {"unsuitable"}
    assert case.policy().name == "lab"
