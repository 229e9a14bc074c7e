import numpy as np
import pytest

import bayescout as bs
from bayescout.examples import basin
from bayescout.runtime.run import Run


def sites(count):
    return bs.Study(basin(count), targets=["S*"], candidates=["S*"], measure="variance")


def stored(path):
    with np.load(path) as archive:
        return dict(archive)


@pytest.fixture(autouse=True)
def report_every_tick(monkeypatch):
    monkeypatch.setattr("bayescout.runtime.run.REPORT_INTERVAL", -1)


@pytest.mark.parametrize(("targets", "proof"), [("S*", "clusters"), ("K1", "branching")])
def test_a_proof_by_bounds_resumes(tmp_path, targets, proof):
    study = sites(20).replace(targets=[targets], measure="entropy")
    path = tmp_path / "search.npz"

    def select(**keywords):
        reports = []
        found = study.select(6, method="bounds", workers=1, progress=reports.append, **keywords)
        return found, [report.bound for report in reports if report.bound < reports[0].bound]

    whole, all_bounds = select()
    first, _ = select(gap=0.1, checkpoint=path)
    assert first.stopped == "gap" and stored(path)["search"] == proof
    resumed, later_bounds = select(checkpoint=path)
    assert resumed.optimal and resumed.observe == whole.observe
    assert max(later_bounds) <= first.bound < max(all_bounds)  # it does not go over the same ground again
    assert len(later_bounds) < len(all_bounds)


def test_a_search_stopped_before_its_proof_keeps_its_best_sets(tmp_path):
    path = tmp_path / "search.npz"
    run = Run(progress=lambda report: report.scored > 50 and run.cancel())
    with run:
        first = sites(20).select(5, checkpoint=path)
    assert first.stopped == "interrupted" and 0 < len(first.observe) < 5
    reports = []
    resumed = sites(20).select(5, checkpoint=path, progress=reports.append)
    assert reports[0].best == pytest.approx(first.gain)
    assert resumed.optimal and resumed.observe == sites(20).select(5).observe


def test_a_search_stopped_before_it_resumes_a_proof_leaves_the_proof(tmp_path):
    path = tmp_path / "search.npz"
    sites(20).select(5, method="bounds", gap=0.1, checkpoint=path)
    before = stored(path)
    run = Run(progress=lambda _: run.cancel())
    with run:
        found = sites(20).select(5, checkpoint=path)
    assert found.stopped == "interrupted" and found.gap <= 0.1
    np.testing.assert_equal(stored(path) | {"scored": 0}, before | {"scored": 0})


def test_a_proof_of_an_unknown_kind_is_refused(tmp_path):
    path = tmp_path / "search.npz"
    sites(12).select(3, checkpoint=path)
    np.savez(path, **stored(path) | {"search": "other"})
    with pytest.raises(bs.BayescoutError, match="unknown kind of proof, 'other'"):
        sites(12).select(3, checkpoint=path)


def test_a_damaged_or_foreign_checkpoint_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "search.npz"
    sites(12).select(3, checkpoint=path)
    whole = path.read_bytes()
    for study, size, content, message in [
        (sites(12), 4, whole, "another study"),
        (sites(12).replace(evidence={"K1": "oil"}), 3, whole, "another study"),
        (sites(12), 3, whole[:-40], "damaged"),
        (sites(12), 3, b"my notes", "not a checkpoint"),
    ]:
        path.write_bytes(content)
        with pytest.raises(bs.BayescoutError, match=message):
            study.select(size, checkpoint=path)
        assert path.read_bytes() == content
