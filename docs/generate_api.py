"""Print docs/api.md from the docstrings of uptake's public names. `make docs` writes it."""

import inspect
import re
from itertools import batched

import uptake

_SECTION_HEADER = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_LIST_SECTIONS = {"Parameters", "Other Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns", "See Also"}


def render_reference():
    entries = [entry for name in uptake.__all__ for entry in render_object(name, getattr(uptake, name))]
    links = ", ".join(f"[`{name}`](#{name.lower()})" for name in uptake.__all__)
    header = "# API reference\n\nGenerated from the docstrings by `make docs`. [The library](library.md) has the conventions."
    return "\n\n".join([header, links, *entries])


def render_object(name, value, heading="##"):
    yield f"{heading} {name}"
    if inspect.isroutine(value):
        yield f"```python\n{name}{format_signature(value)}\n```"
    yield from render_docstring(inspect.getdoc(value))
    if inspect.isclass(value):
        for member_name, member in vars(value).items():
            # A member is public if its docstring has sections.
            if not member_name.startswith("_") and _SECTION_HEADER.search(inspect.getdoc(member) or ""):
                yield from render_object(f"{name}.{member_name}", getattr(value, member_name), "###")


def format_signature(function):
    parameters = inspect.signature(function, annotation_format=inspect.Format.STRING).parameters.values()
    return inspect.Signature([item.replace(annotation=item.empty) for item in parameters if item.name != "self"])


def render_docstring(docstring):
    summary, *sections = _SECTION_HEADER.split(docstring + "\n")
    yield summary.strip()
    for title, body in batched(sections, 2, strict=True):
        yield f"**{title}**"
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title in _LIST_SECTIONS:
            yield "\n".join(map(format_list_item, re.split(r"\n(?=\S)", body.strip())))
        else:
            yield re.sub(r"^\.\. ", "- ", body.strip(), flags=re.MULTILINE)


def format_list_item(item):
    term, _, description = item.partition("\n")
    name, _, type_name = term.partition(" : ")
    label = f"`{name}` ({type_name})" if type_name else f"`{name}`"
    return f"- {label}: {' '.join(description.split())}".removesuffix(": ")


if __name__ == "__main__":
    print(render_reference())
