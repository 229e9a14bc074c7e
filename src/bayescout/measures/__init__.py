"""The losses, and scoring sets of observations under them.

named        a file for each measure that has a name;  definition says what such a file holds;
terms        what every measure comes down to;  centring and scale say what its merits are measured from;
scorer       the protocols;  choice picks among the *_scorer modules;  extender and singles score many sets at once;
probe        one program and its readings: by sweep if it fits the memory limit, and otherwise by cutset;
halves       scores sets that lie across a cut, from tables of their two halves;
readings     the merits that kernels take;  losses has those that Python takes.
"""

from bayescout.measures.centring import best_actions
from bayescout.measures.choice import scorer_for
from bayescout.measures.extender import Extender, extender_for
from bayescout.measures.probe import Probe
from bayescout.measures.program_scorer import ProgramScorer
from bayescout.measures.queries import joints
from bayescout.measures.scale import Scale, relative_gap
from bayescout.measures.scorer import OutcomeScorer, Scorer, enumerable, in_units, most_outcomes
from bayescout.measures.sets import NO_WORLDS, Observables, as_sets, members, state_space
from bayescout.measures.terms import FORBIDDEN, Kind, Measure, Term
from bayescout.measures.work import CLUSTER_UNIT_WORK, UNIT_WORK, WORK_PER_SECOND

__all__ = [
    "CLUSTER_UNIT_WORK",
    "FORBIDDEN",
    "NO_WORLDS",
    "UNIT_WORK",
    "WORK_PER_SECOND",
    "Extender",
    "Kind",
    "Measure",
    "Observables",
    "OutcomeScorer",
    "Probe",
    "ProgramScorer",
    "Scale",
    "Scorer",
    "Term",
    "as_sets",
    "best_actions",
    "enumerable",
    "extender_for",
    "in_units",
    "joints",
    "members",
    "most_outcomes",
    "relative_gap",
    "scorer_for",
    "state_space",
]
