# PyInstaller's recipe. One analysis gives both dist/tgcview and dist/tgcview-folder/.
import ast
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

import tgcview

package = Path(tgcview.__file__).parent
agent = package / "sources/jvm/openj9/libagent.so"
if not agent.exists() or not any(package.rglob("*" + EXTENSION_SUFFIXES[0])):
    sys.exit("The agent or the loops were not compiled. The build needs a C compiler; pip install -v . says more.")

LEFT_OUT = """
    Cython.Build Cython.Compiler _pytest antigravity crypt curses dbm distutils shelve doctest ensurepip idlelib lib2to3 msilib mypy nis
    numpy.f2py numpy.testing pip pydoc pydoc_data pytest readline setuptools sqlite3 test this tkinter turtle turtledemo
    unittest venv
""".split()
# Commands, reports, widgets and codecs are imported by name, compiled modules hide their imports, and a user's agent for
# the simulated VM may want any of the standard library.
modules = [".".join(path.relative_to(package.parent).with_suffix("").parts) for path in package.rglob("*.py")]
hidden = [name.removesuffix(".__init__") for name in modules if not name.endswith("__main__")]
for source in (path.with_suffix(".py") for path in package.rglob("*.pxd")):
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            hidden += [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
hidden = [name for name in hidden if not name.startswith("cython.cimports")]
for name in ("textual.widgets", "rich", "ebcdic"):
    hidden += collect_submodules(name)
hidden += [name for name in sys.stdlib_module_names if name[0] != "_" and name not in LEFT_OUT and find_spec(name)]

analysis = Analysis(
    ["start.py"],
    hiddenimports=hidden,
    excludes=LEFT_OUT,
    hookspath=[str(Path(SPECPATH, "hooks"))],
    # That package finds its codecs by listing its folder.
    module_collection_mode={"ebcdic": "py"},
    # collect_data_files leaves out every .so file.
    binaries=[(str(agent), str(agent.parent.relative_to(package.parent)))],
    datas=collect_data_files("tgcview", excludes=["**/*.pxd"]),
)
# Every system has its own zlib, which the launcher has loaded by then.
binaries = [each for each in analysis.binaries if not each[0].startswith("libz.so")]
# Stripping corrupts the libraries that NumPy's wheel carries.
strip = not any(each[0].startswith("numpy.libs") for each in binaries)
code = (PYZ(analysis.pure), analysis.scripts, [("X utf8", None, "OPTION")])

EXE(*code, binaries, analysis.datas, name="tgcview", strip=strip, upx=False)
launcher = EXE(*code, exclude_binaries=True, name="tgcview", upx=False)
COLLECT(launcher, binaries, analysis.datas, name="tgcview-folder", strip=strip, upx=False)
