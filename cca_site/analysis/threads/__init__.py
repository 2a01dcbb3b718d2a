"""How a session is laid out: its threads, turns, calls and branches, and where a thread's time went.

Other packages import only: agents, branches, health, timeline, tools, trace, turns.
"""
