"""Bounds from clusters that buy and sell news of their boundaries.

A cluster learns of the rest of the network only through its ports. What the observations beyond a port say about it is
a channel, and every channel is a garbling of a lottery among *views*: with some chance it shows a few of the port's
variables exactly, and the others not at all. By Blackwell's theorem the lottery is worth no less, for every measure.

Give each view a price. A cluster buys the views that suit it best, and is paid for the lottery that it passes on:

    worth(A) = max over a view Uᵢ at each port of   gain(A ∪ U₁ ∪ U₂ …) − Σᵢ price(Uᵢ) + Σᵢ income at port i.

What one side of a cut pays the other earns. So whatever the prices, the worths of the clusters of a partition add up to
at least the gain of the whole set. With no prices this is the clairvoyant bound of the thesis's Paper II.

parts        the nested parts and their ports;  surroundings stands in for the network outside a part;
views        which views a port has, and their cells;  lattice says how to sum those;
gains        what a set gains under each view;  columns says what that needs of the beliefs;
erasure      the lottery that it passes on;
ledger       those figures together, and their worth at any prices;  accounts bounds a pair across one cut;
cluster      a part with all of these;  prices looks for the prices that give the lowest bound.
"""

from bayescout.bounds.clusters.accounts import Accounts, joint_worth
from bayescout.bounds.clusters.cluster import Cluster, nested_clusters
from bayescout.bounds.clusters.parts import Paths, partition
from bayescout.bounds.clusters.prices import falling_prices

__all__ = ["Accounts", "Cluster", "Paths", "falling_prices", "joint_worth", "nested_clusters", "partition"]
