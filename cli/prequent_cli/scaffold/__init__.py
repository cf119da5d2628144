"""Writing a new plugin's package from the templates beside this file."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from prequent import KINDS, InputError, Registry


def write_package(kind: str, name: str, folder: Path | None = None) -> Path:
    """Write a package that offers a plugin, and return its folder. No file is overwritten."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(
            f"{name!r} cannot name a plugin. Start with a letter, and use letters, digits and "
            "single hyphens or underscores between them, as in my-model."
        )
    if owners := Registry().packages(kind, name):
        raise InputError(
            f"{' and '.join(owners)} already has a {kind} called {name!r}. Choose another name."
        )
    # With the kind in it, a package's name cannot be that of one of Prequent's own.
    words = [*re.split("[-_]", name.lower().removesuffix(f"-{kind}")), kind]
    package, module = "-".join(["prequent", *words]), "_".join(["prequent", *words])
    blanks = {
        "name": name,
        "kind": kind,
        "kinds": KINDS[kind],
        "package": package,
        "module": module,
        "Class": "".join(word.capitalize() for word in words),
    }
    folder = folder or Path(package)
    templates = {
        folder / "pyproject.toml": "pyproject.toml",
        folder / "README.md": "README.md",
        folder / "src" / module / "__init__.py": f"{kind}.py",
        folder
        / "tests"
        / f"test_{module}.py": f"test_{'reader' if kind == 'reader' else 'any'}.py",
    }
    try:
        for path in templates:
            if path.exists() or path.is_symlink():
                raise InputError(f"{path} already exists. Give --out a new folder.")
        for path, template in templates.items():
            text = files(__name__).joinpath(f"templates/{template}.in").read_text("utf-8")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(Template(text).substitute(blanks))
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Change --out.") from None
    return folder
