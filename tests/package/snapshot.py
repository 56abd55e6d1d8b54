"""The package's first examples, from an installed copy. Rank 0 prints their results."""
import operator

import numpy as np

import fanin

gas = fanin.read("snap/", table="/PartType0")
halos = gas.where("Density>1").group_by(["Halo"], ["M=sum:Masses"]).to_pandas()
cell, m = np.array([7, 3, 7]), np.array([1.0, 2.0, 4.0])
masses = fanin.from_arrays({"cell": cell, "m": m}).group_by(["cell"], ["m=sum:m"]).order_by(["cell"])
per_rank = masses.to_numpy()["m"] / fanin.size()
total = gas.select(["Masses"]).tree_aggregate(0.0, lambda total, batch: total + batch["Masses"].sum(),
                                              operator.add, depth=3)
if fanin.rank() == 0:
    print(sorted(halos.values.tolist()), per_rank.tolist(), total)
