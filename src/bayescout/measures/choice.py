"""Which scorer suits a measure."""

from collections.abc import Iterable

from bayescout.measures.empty_scorer import EmptyScorer
from bayescout.measures.program_scorer import ProgramScorer
from bayescout.measures.scorer import WIDE_JOINT, OutcomeScorer, is_wide
from bayescout.measures.terms import Measure
from bayescout.measures.wide_scorer import WideJointScorer


def scorer_for(measure: Measure, observable: Iterable[int], wide_joint: int = WIDE_JOINT) -> OutcomeScorer:
    """The quickest for sets of `observable` variables. It holds no joint belief of over `wide_joint` cells."""
    observable = set(observable)
    if not measure.terms:
        return EmptyScorer(measure, observable)
    if is_wide(measure, observable, wide_joint):
        return WideJointScorer(measure, observable)
    return ProgramScorer(measure, observable)
