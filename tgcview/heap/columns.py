"""The types of the compiled loops, as Python sees them. columns.pxd has the same names for Cython."""

from typing import TypeAlias

Int: TypeAlias = int
Bytes: TypeAlias = memoryview
Flags: TypeAlias = memoryview
Shorts: TypeAlias = memoryview
Ints: TypeAlias = memoryview
Unsigned: TypeAlias = memoryview
Longs: TypeAlias = memoryview
