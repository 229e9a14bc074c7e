"""Each scorer against the full joint."""

import pickle
from itertools import combinations, product

import numpy as np
import pytest
from brute import seeds
from brute_study import MEASURES, Twin, random_study
from hypothesis import given, settings

import bayescout as bs
from bayescout.measures import Kind, Measure, Probe, ProgramScorer, Term, as_sets, extender_for, scorer_for
from bayescout.measures.empty_scorer import EmptyScorer
from bayescout.measures.singles import score_singles
from bayescout.measures.table_scorer import TableScorer
from bayescout.measures.wide_scorer import WideJointScorer
from bayescout.study.spec.question import Question

TABULATED = ("entropy", "variance", "error", "joint-entropy", "total-variance", "decisions")
few = settings(max_examples=8)


def close(expected):
    return pytest.approx(expected, abs=1e-9)


class Case:
    """A random study, without rules."""

    def __init__(self, seed, measure, **changes):
        self.network, keywords = random_study(seed, measure, rules=False)
        keywords |= {"rewards": {}} if "rewards" in keywords else {}
        self.keywords = keywords | changes
        self.twin = Twin(self.network, self.keywords)
        self.measure = Question(self.network, self.keywords).measure
        self.candidates = [self.network.index(name) for name in self.keywords["candidates"]]

    def sets(self, most):
        return [chosen for size in range(most + 1) for chosen in combinations(self.candidates, size)]

    def gains(self, sets):
        return np.array([self.twin.value([self.network.variables[at] for at in chosen]) for chosen in sets])

    def joints(self, chosen):
        """P(all variables, outcome), for each outcome in C order."""
        names = [self.network.variables[at] for at in chosen]
        for states in product(*(range(len(self.network.states(name))) for name in names)):
            yield self.twin.joint * np.prod([self.twin.states[name] == at for name, at in zip(names, states)], axis=0)


def check_gains(scorer, case, sets):
    expected = case.gains(sets)
    assert scorer.merits(as_sets(sets)) - scorer.scale.prior.sum() == close(expected)
    assert (scorer.by_term(as_sets(sets)) - scorer.scale.prior).sum(axis=1) == close(expected)
    assert expected.max() <= scorer.scale.ceiling - scorer.scale.prior.sum() + 1e-9


@pytest.mark.parametrize("measure", MEASURES)
@few
@given(seeds)
def test_a_program_scores_every_set(measure, seed):
    case = Case(seed, measure)
    scorer = ProgramScorer(case.measure, case.candidates)
    check_gains(scorer, case, case.sets(3))
    at_once = case.twin.merit(case.twin.joint, ())
    if case.twin.in_money:
        assert scorer.scale.at_once == close(at_once)
    else:
        assert scorer.scale.uncertainty.sum() == close(-at_once)


@few
@given(seeds)
def test_a_wide_joint_is_scored_without_its_table(seed):
    case = Case(seed, "joint-entropy")
    check_gains(WideJointScorer(case.measure, case.candidates), case, case.sets(3))


@pytest.mark.parametrize("measure", TABULATED)
@few
@given(seeds)
def test_a_table_scores_each_candidate(measure, seed):
    case = Case(seed, measure)
    check_gains(TableScorer(case.measure, case.candidates), case, case.sets(1))


@pytest.mark.parametrize("measure", TABULATED)
@few
@given(seeds)
def test_an_extender_adds_each_candidate(measure, seed):
    case = Case(seed, measure)
    scorer = scorer_for(case.measure, case.candidates)
    first, *others = case.candidates
    merits = extender_for(scorer, case.candidates, others).merits(as_sets([[first]]))[0]
    assert merits - scorer.scale.prior.sum() == close(case.gains([(first, other) for other in others]))


@pytest.mark.parametrize("measure", ["entropy", "joint-entropy", "function"])
@few
@given(seeds)
def test_singles_say_how_far_a_belief_could_move(measure, seed):
    case = Case(seed, measure)
    twin = case.twin
    expected = [
        max(
            np.abs(twin.belief(later, target) - twin.belief(twin.joint, target)).max()
            for *_, later in twin.branches(twin.joint, name)
            for target in case.keywords["targets"]
        )
        for name in case.keywords["candidates"]
    ]
    assert score_singles(case.measure, case.candidates).largest_change == close(expected)


@pytest.mark.parametrize("measure", ["entropy", "function"])
@few
@given(seeds)
def test_each_outcome_has_its_row(measure, seed):
    case = Case(seed, measure)
    scorer = scorer_for(case.measure, case.candidates)
    chosen = case.candidates[:2]
    sets = as_sets([chosen])
    joints = list(case.joints(chosen))
    chances = np.array([joint.sum() for joint in joints])
    merits = np.array([case.twin.merit(joint / joint.sum(), ()) if joint.any() else 0 for joint in joints])
    assert scorer.total_by_outcome(sets) == close(chances * merits)
    assert scorer.by_outcome(sets).sum(axis=1) == close(chances * merits)
    for target, beliefs in zip(case.keywords["targets"], scorer.beliefs_by_outcome(sets), strict=True):
        assert beliefs == close(np.array([case.twin.belief(joint, target) for joint in joints]))

    possible = np.flatnonzero(chances)
    worlds = np.zeros((len(possible), len(case.measure.graph.sizes)), np.int32)
    worlds[:, chosen] = np.transpose(np.unravel_index(possible, [case.measure.graph.sizes[at] for at in chosen]))
    assert scorer.total_by_outcome(sets, worlds) == close(merits[possible])
    assert scorer.merits(sets, worlds)[0] == close(merits[possible].mean())


@few
@given(seeds)
def test_a_wide_joint_has_each_outcomes_surprise(seed):
    targets = random_study(seed, "joint-entropy", rules=False)[1]["candidates"]
    case = Case(seed, "joint-entropy", targets=targets)
    scorer = WideJointScorer(case.measure, case.candidates)
    sets = as_sets([case.candidates[:2]])
    chances = np.array([joint.sum() for joint in case.joints(case.candidates[:2])])
    assert scorer.total_by_outcome(sets) == close(-chances * np.log2(np.maximum(chances, 1e-300)))
    assert scorer.beliefs_by_outcome(sets)[0].sum(axis=1) == close(chances)


def test_a_wide_joints_prior_waits_until_it_is_needed(monkeypatch):
    case = Case(1, "joint-entropy")
    reads = []
    read = Probe.read
    monkeypatch.setattr(Probe, "read", lambda *given, **more: reads.append(1) or read(*given, **more))
    scale = WideJointScorer(case.measure, case.candidates).scale
    assert (scale.ceiling, scale.perfect.sum(), reads) == (0, 0, [])
    assert scale.prior.sum() == close(case.twin.merit(case.twin.joint, ()))
    assert reads


def test_without_terms_every_merit_is_zero():
    scorer = scorer_for(Measure(bs.example("asia").graph, {}, ()), [0, 1])
    sets = as_sets([(0, 1), (1,)])
    assert scorer.merits(sets).tolist() == [0, 0]
    assert scorer.by_term(sets).shape == (2, 0)
    assert scorer.by_outcome(sets).shape == (6, 0)
    assert (scorer.scale.ceiling, scorer.scale.at_once, scorer.scale.gain(0.0)) == (0, 0, 0)


def test_a_diagram_is_solved_for_each_set():
    weather = bs.Node("Weather", ["dry", "wet"], [0.7, 0.3])
    forecast = bs.Node("Forecast", ["fine", "rain"], [[0.8, 0.2], [0.1, 0.9]], ["Weather"])
    mood = bs.Node("Mood", ["good", "bad"], [[0.6, 0.4], [0.5, 0.5]], ["Umbrella"])
    payoffs = np.array([[100, 70], [0, 80]])  # (weather, umbrella)
    diagram = bs.InfluenceDiagram(
        [
            weather,
            forecast,
            mood,
            bs.Decision("Umbrella", ["leave", "take"]),
            bs.Utility("Comfort", payoffs, ["Weather", "Umbrella"]),
        ]
    )
    question = Question(diagram, {})
    scorer = question.setting.scorer(())
    index = question.network.index
    joint = np.array([[0.7], [0.3]]) * [[0.8, 0.2], [0.1, 0.9]]
    at_once = (joint.sum(axis=1) @ payoffs).max()
    told = [at_once, (joint.T @ payoffs).max(axis=1).sum(), joint.sum(axis=1) @ payoffs.max(axis=1)]
    assert scorer.merits(as_sets([[], [index("Forecast")], [index("Weather")]])) + at_once == close(told)
    assert (scorer.scale.at_once, scorer.scale.ceiling) == close((at_once, told[-1] - at_once))
    with pytest.raises(ValueError, match="not made to observe"):
        scorer.merits(as_sets([[index("Mood")]]))


@pytest.mark.parametrize("make", [ProgramScorer, WideJointScorer, TableScorer])
def test_scorers_check_their_sets_and_travel_to_workers(make):
    case = Case(1, "joint-entropy")
    barred, *others = case.candidates
    scorer = make(case.measure, others)
    with pytest.raises(ValueError, match=rf"not made to observe \[{barred}\]"):
        scorer.merits(as_sets([[others[0]], [barred]]))
    with pytest.raises(ValueError, match="rows of a matrix"):
        scorer.by_term(np.array(others))
    with pytest.raises(ValueError, match="lacks some"):
        make(case.measure, [99])
    check_gains(pickle.loads(pickle.dumps(scorer)), case, [(), (others[0],)])


def test_scorers_refuse_what_they_cannot_serve():
    case = Case(1, "function")
    for make, message in [(WideJointScorer, "not one joint"), (TableScorer, "tabulated"), (EmptyScorer, "has terms")]:
        with pytest.raises(ValueError, match=message):
            make(case.measure, case.candidates)
    with pytest.raises(ValueError, match="without terms"):
        ProgramScorer(case.measure._replace(terms=()), case.candidates)
    with pytest.raises(ValueError, match="Only single"):
        TableScorer(Case(1, "entropy").measure, case.candidates).merits(as_sets([case.candidates[:2]]))
    with pytest.raises(ValueError, match="Ask for their cells"):
        Probe(case.measure._replace(terms=(Term(Kind.CELLS, ((0,),)),)), ()).read(as_sets([()]))


@pytest.mark.parametrize("loss", [np.nan, "much", np.ones(2)])
def test_the_users_function_must_give_a_number(loss):
    with pytest.raises(bs.BayescoutError, match="must give a finite number"):
        bs.Study(bs.example("asia"), targets=["lung"], measure=lambda belief: loss).evaluate("xray")
