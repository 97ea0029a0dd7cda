"""What the threads' code does while they allocate: calls, compilation and locking.

It follows the batches that the scheduler runs, and never moves the clock or touches the heap.
"""
