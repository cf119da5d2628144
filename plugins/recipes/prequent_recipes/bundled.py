"""A recipe whose run file lies beside its module."""

from importlib.resources import files

from prequent import Recipe


class Bundled(Recipe):
    def text(self) -> str:
        package, _, name = type(self).__module__.rpartition(".")
        return files(package).joinpath(f"{name}.yaml").read_text(encoding="utf-8")
