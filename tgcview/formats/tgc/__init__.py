"""-Xtgc text to records."""

from tgcview.formats.tgc.reader import TgcReader

__all__ = ["TgcReader"]
