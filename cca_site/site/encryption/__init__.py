"""Sites that open only with a passphrase.

Other packages import only: passphrase, sealed.
"""
