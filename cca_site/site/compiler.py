"""Compiles the theme's own templates to plainer Python than Jinja does, which renders them about twice as fast.

Jinja's code is general: `a.b` may turn out to be a key, and any call may want the context. The theme needs none of
that, so in its templates `a.b` and `f(a)` mean just what they do in Python, and `a if b` is "" unless `b`.
A user's templates are compiled by Jinja's own rules, and the two kinds can extend, include and import each other.
"""

from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, nodes
from jinja2.compiler import CodeGenerator, Frame, MacroRef
from jinja2.utils import missing
from markupsafe import Markup, escape

from cca_site.site import theme
from cca_site.support.text import printable


def without_controls(value: object) -> object:
    """Remove control characters from plain text. Markup is left as it is."""
    return printable(value) if type(value) is str else value


def to_html(value: object) -> str:
    """What `{{ value }}` prints: `escape(without_controls(value))`, but as a plain string, which is cheaper to make."""
    if type(value) is not str:
        if type(value) is Markup:
            return value
        return str(value) if type(value) is int else escape(value)
    if value.isalnum():
        return value
    text = printable(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace('"', "&#34;").replace("'", "&#39;")


def to_macro(body: Callable[..., str], parameters: tuple[str, ...]) -> Callable[..., Markup]:
    """A macro as a function. Its compiled `body` takes every parameter in order, and fills in those `missing`."""
    count, defaults = len(parameters), [(name, None if name == "caller" else missing) for name in parameters]

    def call(*given: object, **named: object) -> Markup:
        if len(given) < count:
            given += tuple([named.pop(name, default) for name, default in defaults[len(given) :]])
        if named:
            raise TypeError(f"the macro has no use for {', '.join(named)}")
        return str.__new__(Markup, body(*given))  # without Markup's own checks, which a plain string does not need

    return call


class _ThemeCompiler(CodeGenerator):
    """Jinja's code generator, but for the expressions that this module's docstring names, output and macros."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        self.writeline(f"from {__name__} import to_html, to_macro")
        super().visit_Template(node, frame)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        self.visit(node.node, frame)
        is_block = isinstance(node.node, nodes.Name) and node.node.name == "self"  # Jinja holds those by key
        self.write(f"[{node.attr!r}]" if is_block else f".{node.attr}")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        self.visit(node.node, frame)
        self.write("(")
        for argument in (*node.args, *node.kwargs):
            self.visit(argument, frame)
            self.write(", ")
        if node.dyn_args or node.dyn_kwargs:
            self.fail("the theme's templates name each argument, without * or **", node.lineno)
        self.write("caller=caller)" if forward_caller else ")")

    def visit_CondExpr(self, node: nodes.CondExpr, frame: Frame) -> None:
        node.expr2 = node.expr2 or nodes.Const("", environment=self.environment)
        super().visit_CondExpr(node, frame)

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Write a stretch of text and values as one piece, since each piece is handed up through every open block."""
        if frame.require_output_check:  # it is outside the blocks of a template that extends another
            super().visit_Output(node, frame)
            return
        self.start_write(frame, node)
        self.write("concat((")
        for child in node.nodes:
            if isinstance(child, nodes.TemplateData):
                self.write(f"{child.data!r}, ")
            else:
                self.write("to_html(")
                self.visit(child, frame)
                self.write("), ")
        self.write("))")
        self.end_write(frame)

    def macro_def(self, macro_ref: MacroRef, frame: Frame) -> None:
        parameters = [argument.name for argument in macro_ref.node.args]
        if macro_ref.accesses_caller:
            parameters.append("caller")
        self.write(f"to_macro(macro, {tuple(parameters)!r})")


class ThemeEnvironment(Environment):
    """An environment that compiles the theme's templates as this module describes."""

    @staticmethod
    def code_generator_class(  # type: ignore[override]  # Jinja only ever calls it
        environment: Environment, name: str | None, filename: str | None, *options: Any
    ) -> CodeGenerator:
        is_ours = filename is not None and Path(filename).is_relative_to(theme.folder())
        return (_ThemeCompiler if is_ours else CodeGenerator)(environment, name, filename, *options)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict. Jinja's ChainMap is slow to go through, which every include and import does."""
        return {**self.globals, **(d or {})}
