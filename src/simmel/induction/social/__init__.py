"""Learning causal structure from what other people do (Goodman, Baker and Tenenbaum, 2009).

The `repertoire` lists what an actor can do, and what each hypothesis expects of it. An actor chooses by what it wants
(`actors`), and perhaps by what its audience would conclude (`teaching`). The `audience` turns the choices in the
`records` into one more term in the likelihood of each of the `candidates`, which the `learners` use or ignore.
"""
