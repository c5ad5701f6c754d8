"""`make crash`: real servers and databases fail under durable runs, which are then checked.

    plans.py     What each run is asked to do, drawn from the seed.
    app.py       The app that the servers host. Its model follows the plan.
    ledger.py    The file, outside the servers, that records every side effect.
    cluster.py   The server processes and their database.
    faults.py    The ways in which they fail.
    callers.py   The clients, which start, watch, answer and cancel runs.
    history.py   All that was observed.
    checks.py    What must hold of a history.
    report.py    What is printed and kept.
    __main__.py  The command line, and one round on each database.

It knows Toolwire only by its command line, its settings and its public names, and by the table in
which it claims calls.
"""
