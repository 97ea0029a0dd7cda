"""The lines that belong to the log, but that tgcview takes nothing from."""

import re

UNUSED_LINE = re.compile(
    r"\s*+(?:"
    + "|".join(
        (
            # -XX:+PrintHeapAtGC, and the heap at exit.
            r"(?:\} ?)?\{?Heap(?: (?:before|after) [Gg][Cc] invocations.*)?\s*$|\}\s*$|No shared spaces",
            r"[\w -]{1,40} total \d+[KM], used|[\w -]{0,12}space +\d+K, +\d+% used|region size \d+K",
            r"(?:Metaspace|class space) +used \d+K|(?:eden|from|to|object) +\[0x",
            # The rows of a class histogram whose heading is missing.
            r"\d+: +\d+ +\d+ +\S|-{20,}\s*$|Total +\d+ +\d+\s*$",
            # -XX:+PrintAdaptiveSizePolicy and -XX:+PrintTLAB.
            r"(?:PS)?AdaptiveSize|avg_survived_padded_avg|PS(?:Young|Old)Gen::|TLAB: ",
            # -XX:PrintFLSStatistics and -XX:+PrintPromotionFailure.
            r"(?:Before|After) GC:|Statistics for \w+:|Total Free Space:|Max +Chunk Size:|Number of Blocks:",
            r"Av\. +Block +Size:|Tree +Height:|free=\d+ frag=|CMS: Large [Bb]lock|\(\d+: promotion failure",
            # G1's workers before Java 7u40.
            r"(?:Sum|Avg|Min): +[\d.,]+ +(?:Avg|Min):|[\d., ]+\]\s*$",
            # -XX:+G1SummarizeRSetStats.
            r"(?:Before|After) GC RS|Recent concurrent refinement|Conc(?:urrent)? (?:RS|sampling) |Of \d+ completed",
            r"Processed \d+ cards|\d+[BKMG]? \( *[\d.,]+%\) (?:\w+ )?by |Did \d+ coarsenings|Current rem set",
            r"Total (?:heap|per) region |Static structures =|\d+ (?:occupied cards|code roots)|Max size region",
            r"Region with largest |\d+[.,]\d\d(?: +\d+[.,]\d\d)*$",
            # Shenandoah.
            r"Using \d+ of \d+ workers|Pacer for |Free: \d+[BKMG], Max|(?:Good|Bad) progress for|Cancelling GC",
            r"Adaptive CSet Selection|Collectable Garbage|Evacuation Reserve|Heuristics ergonomically",
            r"Trigger: |Free headroom: |Failed to allocate \w+, \d|Uncommitted \d+[BKMG]\. Heap",
            r"[\w :()<>/-]{1,40} (?:\d+ us\b|= +[\d.,]+ s \(a =)",
            r"[\d :-]{0,20}GC log (?:file has reached|rotation request)|GC locker: Trying",
            r"[\dT:.,+ -]{0,80}:\s*$",
        )
    )
    + ")",
    re.ASCII,
)
