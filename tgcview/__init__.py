"""top for a garbage collector. docs/library.md lists what is public."""

from tgcview.api import report
from tgcview.errors import TgcviewError

__all__ = ["TgcviewError", "__version__", "report"]
__version__ = "0.1.0"
