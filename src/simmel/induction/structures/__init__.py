"""Posteriors over causal graphs. These engines know nothing of files or reports.

A graph is an int64 array with a bitmask of parents for each variable. A family is a variable with a set of parents, and
a graph's weight is the product of its families' weights. Matrices of edges are indexed [parent, child].

| module | job |
|---|---|
| `families` | candidate parent sets, and the `Posterior` that every exact route returns |
| `priors` | independent edges, and the candidates that they permit |
| `scores` | distinct cases, count tables, and the likelihoods of families |
| `listing` | every graph on a few variables |
| `exact` | the exact posterior, by `dags`, `trees` or `chains`; `ordered` if there can be no cycle |
| `sampling` | MCMC: which walk suits which weights, and an estimate of the normaliser |
| `moves`, `blocks`, `summing`, `refitting` | compiled moves; `pools` chooses what blocks may propose |
| `convergence` | running any walk until its chains agree |
"""
