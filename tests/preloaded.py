"""What the server of tests/commands.py imports once, for all the commands that it forks."""

import gc
import os
import pkgutil
import sys
from importlib import import_module

import cca_site

LIBRARIES = (
    *("mkdocs.commands.build", "mkdocs.commands.serve", "material.plugins.search.plugin"),
    *("markdown.extensions.fenced_code", "markdown.extensions.tables", "markdown.extensions.toc"),
    "pytest",  # multiprocessing runs the parent's script again in each child
    "tests.commands",
)

# MkDocs asks for the terminal's width as it is imported, and no command writes to this terminal.
os.environ.pop("COLUMNS", None)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
sys.dont_write_bytecode = False  # or each command would compile what it imports later

for name in LIBRARIES:
    import_module(name)
for module in pkgutil.walk_packages(cca_site.__path__, "cca_site."):
    if ".mcp." not in module.name:  # its SDK is large, and its tests need pipes
        import_module(module.name)
gc.freeze()  # a child that looked through all this for garbage would have to copy it
