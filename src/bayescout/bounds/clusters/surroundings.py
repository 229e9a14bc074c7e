"""A part of a network on its own, with one table in place of everything outside it."""

import numpy as np

from bayescout.bounds.clusters.parts import Part
from bayescout.measures import Measure, Term, joints
from bayescout.model import Graph


def on_its_own(measure: Measure, around: Measure, part: Part) -> Measure:
    """The part's terms, with the same beliefs about its members and its boundary. Variables keep their numbers.

    The outside bears on the part only through the boundary. So it can be cut off, and replaced by a new child of the
    boundary with a finding that restores the boundary's distribution. That is read from a larger part `around` it.
    """
    known = measure.known
    findings = {
        variable: likelihood
        for variable, likelihood in measure.findings.items()
        if variable in part.members or variable in known
    }
    alone = measure._replace(graph=_cut_off(measure.graph, part), findings=findings, terms=_terms(measure, part))
    boundary = tuple(part.boundary)
    if not boundary:
        return alone
    (wanted,) = joints(around, [boundary])
    (present,) = joints(alone, [boundary])
    likelihood = np.divide(wanted, present, out=np.zeros(len(wanted)), where=present > 0)
    likelihood /= likelihood.max()
    sizes, parents, tables = alone.graph
    table = np.stack([likelihood, 1 - likelihood], axis=-1).reshape(*(sizes[variable] for variable in boundary), 2)
    graph = Graph(sizes=(*sizes, 2), parents=(*parents, boundary), tables=(*tables, table))
    return alone._replace(graph=graph, findings={**findings, len(sizes): np.array([1.0, 0.0])})


def _cut_off(graph: Graph, part: Part) -> Graph:
    """Every variable but the members loses its parents, and becomes uniform."""
    uniform = {size: np.full(size, 1 / size) for size in set(graph.sizes)}
    parents: list[tuple[int, ...]] = [()] * len(graph.sizes)
    tables = [uniform[size] for size in graph.sizes]
    for member in part.members:
        parents[member] = graph.parents[member]
        tables[member] = graph.tables[member]
    return Graph(sizes=graph.sizes, parents=tuple(parents), tables=tuple(tables))


def _terms(measure: Measure, part: Part) -> tuple[Term, ...]:
    """A joint entropy takes in the boundary S.

    Given all targets T and all boundaries, the parts' observations Y are independent, so I(T; Y) ≤ Σ I(T ∪ S; Y), each
    summand within one part. That bound needs no views.
    """
    if not measure.is_joint_entropy:
        return tuple(term for term in measure.terms if not part.members.isdisjoint((*term.variables, term.lapses_with)))
    (term,) = measure.terms
    joint = part.members.intersection(term.variables).union(part.boundary)
    return (term._replace(parts=(tuple(sorted(joint)),)),) if joint else ()
