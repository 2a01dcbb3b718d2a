"""Changes an archive's folder safely, and keeps its backup, its ledger and its state in step.

Other packages import only: first_run, ledger, transaction.
"""
