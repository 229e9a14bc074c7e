"""Which observation next?

game           states of knowledge: what each is worth, and what may be observed in it;
lattice        lists the sets that can be reached;
exact          solves them all backwards, with the kernels of `bellman`;
assessment     says what can be told of a state without looking ahead;
lookahead      is the rule for games that are too large to solve;
relaxation     tells the player everything, or loosens the rules, to bound what any rule can earn;
expansion      tightens that bound by a search over `moves` between `parts` of `items`, with `charges` for limits;
race           picks the order, from a `dissection`, in which that search tells the player variables;
guide          keeps the best moves that it found, for the look-ahead;
appraisal      values a rule, on the paths that `sampling` picks;
unfolding      writes it out as a tree;
approximation  improves a rule and a bound with all these, while that pays;
planner        chooses between that and the exact rule, within the limits of the run.
"""

from bayescout.policies.appraisal import Appraisal, appraise
from bayescout.policies.approximation import Planned, greedy_rule
from bayescout.policies.game import STOP, Choose, Game
from bayescout.policies.planner import METHODS, plan
from bayescout.policies.unfolding import Branch, unfold

__all__ = [
    "METHODS",
    "STOP",
    "Appraisal",
    "Branch",
    "Choose",
    "Game",
    "Planned",
    "appraise",
    "greedy_rule",
    "plan",
    "unfold",
]
