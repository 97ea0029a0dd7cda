# The records need no declarations. They are compiled for Heap's properties, which are read for every pause.
