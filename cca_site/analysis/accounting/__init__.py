"""Where a session's money went: each request's cost, the findings that explain it, and the simulation.

Other packages import only: breakdown, findings, ledger, simulation.
"""
