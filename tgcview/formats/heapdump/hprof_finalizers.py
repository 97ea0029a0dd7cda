"""Objects that wait for the finalizer thread. Only a final reference leads to them, yet no collection frees them."""

import numpy as np

from tgcview.formats.heapdump.common import release
from tgcview.formats.heapdump.hprof_classes import Classes
from tgcview.formats.heapdump.hprof_records import Records
from tgcview.heap.addresses import AddressIndex
from tgcview.heap.graph import Column, Graph, Roots

_LABEL = "the finalizer's queue"
_STEP = 1 << 14


def add_queued(
    graph: Graph, records: Records, classes: Classes, index: AddressIndex, offsets: Column
) -> None:
    """Those that the dump's own collection found are not queued yet, so a finalizer that keeps up holds nothing."""
    for number, id in enumerate(classes.by_id):
        if classes.names[id] != "java.lang.ref.Finalizer":
            continue
        first_field = 2 * records.id_size + 9
        at = {
            f.name: first_field + f.offset for f in classes.fields[id] if f.owner == "java.lang.ref.Reference"
        }
        if not {"next", "referent"} <= at.keys():
            return
        finalizers, found = offsets[graph.type_of == number], [graph.locals.objects]
        for first in range(0, len(finalizers), _STEP):
            part = finalizers[first : first + _STEP]
            own, following, referents = (_ids(records, part + n) for n in (1, at["next"], at["referent"]))
            objects = index.find(referents[(following != 0) & (following != own)])
            found.append(objects[objects >= 0])
            release(records.data, part.item(0), part.item(-1))
        objects = np.concatenate(found)
        labels = np.full(len(objects), len(graph.root_labels), np.uint16)
        labels[: len(graph.locals.labels)] = graph.locals.labels
        graph.root_labels.append(_LABEL)
        graph.locals = Roots(objects, labels)
        return


def _ids(records: Records, places: Column) -> Column:
    size = records.id_size
    raw = np.frombuffer(records.data, np.uint8).take(places[:, None] + np.arange(size), mode="clip")
    return raw.view(f">u{size}").ravel().astype(np.int64) & (1 << 63) - 1
