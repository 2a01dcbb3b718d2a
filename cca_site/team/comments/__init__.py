"""`cca pr`: a pull request's comment, and keeping it up to date on GitHub.

Other packages import only: pr, published, pull_requests.
"""
