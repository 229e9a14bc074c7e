"""Score sets from tables of their halves, each of which serves many sets.

Given the boundary s of a cut, its two sides are independent. So for outcomes y and o of a set's two halves, and a cell
x of a term on the side of y,

    P(x, y, o) = Σ_s P(x, y, s) P(o, s) / P(s).

cuts        the boundary of a side, and the sides whose boundaries are narrow;
tables      P(x, y, s), from a probe that observes the boundary too;
forms       each measure's merit as sums of products of two tables;  products has the kernel that takes them;
scorer      pairs of halves, across any of several cuts;  cut_scorer has any sets, across one.
"""

from bayescout.measures.halves.cut_scorer import CutScorer
from bayescout.measures.halves.cuts import Branch, Cut, Cutter
from bayescout.measures.halves.scorer import CALL_WORK, Estimator, HalfScorer, can_halve

__all__ = ["CALL_WORK", "Branch", "Cut", "CutScorer", "Cutter", "Estimator", "HalfScorer", "can_halve"]
