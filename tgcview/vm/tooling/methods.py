"""The method dictionary."""

from collections.abc import Mapping, Sequence

from tgcview.ti import DescriptionsIncomplete, ErrorCode, MethodDescription, TIError
from tgcview.vm.execution.code import Method

PROPERTIES = ("className", "methodName", "signature")


def name_bytes(method: Method) -> int:
    """As C strings, each with its terminator."""
    return sum(len(value.encode()) + 1 for value in method[:3])


class MethodDictionary:
    def __init__(self, methods: Mapping[int, Method]) -> None:
        self.entries = dict(methods)
        self.ids = tuple(self.entries)

    def take(self, methods: Sequence[int], room: int | None) -> list[MethodDescription]:
        if not isinstance(methods, Sequence) or (room is not None and room < 0):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "give a sequence of ids, and no negative size")
        descriptions: list[MethodDescription] = []
        first_retry, needed = None, 0
        for index, method_id in enumerate(methods):
            try:
                method = self.entries.get(method_id)
                size = name_bytes(method) if method else 0
            except MemoryError as error:
                raise DescriptionsIncomplete(ErrorCode.INTERNAL, descriptions, index, needed) from error
            if method is None:
                descriptions.append(MethodDescription(ErrorCode.NOT_AVAILABLE))
            elif first_retry is None and (room is None or size <= room):
                room = None if room is None else room - size
                descriptions.append(MethodDescription(ErrorCode.NONE, self.entries.pop(method_id)[:3]))
            else:
                first_retry = index if first_retry is None else first_retry
                needed += size
                descriptions.append(MethodDescription(ErrorCode.RETRY))
        if first_retry is not None:
            raise DescriptionsIncomplete(ErrorCode.RETRY, descriptions, first_retry, needed)
        return descriptions
