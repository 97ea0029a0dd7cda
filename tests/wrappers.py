"""The ways in which log services, shippers and people wrap the lines of a log. Each gives the file's text."""

import csv
import io
import json
from datetime import datetime, timedelta

START = datetime(2026, 3, 2, 9)
OTHER = 'GET /cart 200 "Mozilla/5.0", took 3 ms; {cached}'


def when(number):
    return (START + timedelta(milliseconds=7 * number)).isoformat(timespec="milliseconds") + "Z"


def nanos(number):
    return str(1_772_442_000_000_000_000 + 7_000_000 * number)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def pieces(line, size):
    return [line[at : at + size] for at in range(0, len(line), size)] or [""]


def docker(lines, size=1 << 14):
    records = (
        {"log": piece, "stream": "stdout", "time": when(n)}
        for n, line in enumerate(lines)
        for piece in pieces(line + "\n", size)
    )
    return json_lines(records).replace("<", "\\u003c")


def cri(lines, size=60):
    return "".join(
        f"{when(n)} stdout {'F' if place == len(parts) else 'P'} {piece}\n"
        for n, line in enumerate(lines)
        for parts in [pieces(line, size)]
        for place, piece in enumerate(parts, 1)
    )


def journald(lines):
    for n, line in enumerate(lines):
        record = {"__REALTIME_TIMESTAMP": nanos(n)[:-3], "_HOSTNAME": "web1", "_CMDLINE": "java -Xlog:gc*"}
        yield record | {"_PID": "77", "MESSAGE": list(line.encode()) if n % 9 == 4 and line else line}
        yield record | {"_PID": "1", "MESSAGE": OTHER}


def fluent(lines, pod="shop-1"):
    for n, line in enumerate(lines):
        yield {"date": 1772442000 + n / 50, "log": line, "stream": "stdout", "kubernetes": {"pod_name": pod}}


def insights(lines):
    rows = [
        [{"field": "@timestamp", "value": when(n)}, {"field": "@message", "value": line}]
        for n, line in enumerate(lines)
    ]
    return {"results": rows[::-1], "statistics": {"recordsMatched": len(rows)}, "status": "Complete"}


def loki(lines, pods=("shop-1",)):
    values = [[nanos(n), line] for n, line in enumerate(lines)][::-1]
    streams = [{"stream": {"pod": "nginx-1"}, "values": [[nanos(3), OTHER]]}]
    streams += [{"stream": {"pod": pod}, "values": values} for pod in pods]
    return {"status": "success", "data": {"resultType": "streams", "result": streams}}


def elasticsearch(lines):
    hits = [
        {
            "_id": f"id-{n}",
            "_source": {"@timestamp": when(n), "message": line, "event": {"original": line}},
            "fields": {"message": [line]},
            "highlight": {"message": [line.replace("Pause", "<em>Pause</em>")]},
            "sort": [n],
        }
        for n, line in enumerate(lines)
    ]
    return {"took": 3, "hits": {"total": {"value": len(hits), "relation": "eq"}, "hits": hits[::-1]}}


def azure(lines):
    columns = [{"name": name, "type": "string"} for name in ("TimeGenerated", "LogEntry", "ContainerID")]
    rows = [[when(n), line, "c0ffee"] for n, line in enumerate(lines)]
    return {"tables": [{"name": "PrimaryResult", "columns": columns, "rows": rows}]}


def open_telemetry(lines):
    records = [{"timeUnixNano": nanos(n), "body": {"stringValue": line}} for n, line in enumerate(lines)]
    resource = {"attributes": [{"key": "k8s.pod.name", "value": {"stringValue": "shop-1"}}]}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}


def grouped(lines, size=5):
    return ["\n".join(lines[at : at + size]) + "\n" for at in range(0, len(lines), size)]


def newest_first_with_ties(lines):
    records = [{"ts": when(n // 4), "msg": line} for n, line in enumerate(lines)]
    return json_lines(sorted(records, key=lambda record: record["ts"], reverse=True))


def timed(lines):
    return [(when(n), line) for n, line in enumerate(lines)]


WRAPPERS = {
    "docker": docker,
    "docker in pieces": lambda lines: docker(lines, 50),
    "docker in pieces, newest first": lambda lines: "".join(docker(lines, 50).splitlines(True)[::-1]),
    "cri in pieces": cri,
    "journald": lambda lines: json_lines(journald(lines)),
    "journald, pretty": lambda lines: "".join(json.dumps(each, indent=8) + "\n" for each in journald(lines)),
    "fluent bit": lambda lines: json_lines(fluent(lines)),
    "fluentd": lambda lines: "".join(f"{when(0)}\tapp.web\t{json.dumps(each)}\n" for each in fluent(lines)),
    "concatenated": lambda lines: "".join(map(json.dumps, fluent(lines))),
    "cloudwatch insights": lambda lines: json.dumps(insights(lines), indent=4),
    "gcp": lambda lines: json.dumps(
        [{"insertId": f"x{at}", "textPayload": line, "timestamp": at} for at, line in timed(lines)][::-1],
        indent=2,
    ),
    "loki": lambda lines: json.dumps(loki(lines)),
    "elasticsearch": lambda lines: json.dumps(elasticsearch(lines), indent=1),
    "azure": lambda lines: json.dumps(azure(lines)),
    "open telemetry": lambda lines: json.dumps(open_telemetry(lines)),
    "splunk": lambda lines: json_lines(
        {"preview": False, "result": {"_raw": text, "_time": at}} for at, text in timed(grouped(lines))[::-1]
    ),
    "datadog": lambda lines: json.dumps(
        {"data": [{"attributes": {"tags": ["env:prod", "pod_name:a"], "message": line}} for line in lines]}
    ),
    "array of lines": lambda lines: json.dumps(lines, indent=2),
    "one field": lambda lines: json.dumps({"output": "\n".join(lines) + "\n", "status": 0}),
    "json in json": lambda lines: docker([json.dumps({"level": "INFO", "m": line}) for line in lines]),
    "json in pieces of json": lambda lines: docker([json.dumps({"m": text}) for text in grouped(lines)], 90),
    "json behind a prefix": lambda lines: cri([json.dumps({"m": line}) for line in lines], 1 << 14),
    "a prefix in json": lambda lines: json_lines({"l": f"{at} {line}"} for at, line in timed(lines)),
    "newest first with ties": newest_first_with_ties,
    "csv": lambda lines: table(timed(lines)),
    "csv with a title": lambda lines: (
        "Search results, 2 March\n\n"
        + table(
            [("Date", "Host", "Content", "Level"), *((at, "web1", line, "info") for at, line in timed(lines))]
        )
    ),
    "csv with the text first": lambda lines: table((line, at, "shop-1") for at, line in timed(lines)),
    "csv of one column": lambda lines: table([["message"], *zip(lines)], quoting=csv.QUOTE_ALL),
    "csv, newest first": lambda lines: table([("@timestamp", "@message"), *timed(lines)[::-1]]),
    "csv of several lines": lambda lines: table([("_time", "_raw"), *timed(grouped(lines))[::-1]]),
    "csv of json": lambda lines: table((at, json.dumps({"log": line})) for at, line in timed(lines)),
    "csv among others": lambda lines: table(
        [
            ("time", "pod", "line"),
            *(row for at, line in timed(lines) for row in ((at, "a", line), (at, "b", OTHER))),
        ]
    ),
    "json by id": lambda lines: json.dumps({"logs": {f"k{n}": {"m": line} for n, line in enumerate(lines)}}),
    "json strings": json_lines,
    "csv with spaces": lambda lines: "".join(
        f"{at}, {table([[line]], quoting=csv.QUOTE_ALL)}" for at, line in timed(lines)
    ),
    "logcli": lambda lines: "".join(f'{at} {{app="shop"}} {line}\n' for at, line in timed(lines)[::-1]),
    "logfmt": lambda lines: "".join(f"ts={at} msg={json.dumps(line)} ok=\n" for at, line in timed(lines)),
    "logfmt behind a prefix, newest first": lambda lines: "".join(
        f"{at} level=info msg={json.dumps(line)}\n" for at, line in timed(lines)[::-1]
    ),
    "semicolons": lambda lines: table(timed(lines), delimiter=";"),
    "semicolons with the text first": lambda lines: table(((b, a) for a, b in timed(lines)), delimiter=";"),
    "bars": lambda lines: table(timed(lines), delimiter="|"),
    "tabs": lambda lines: table((("web1", *row) for row in timed(lines)), delimiter="\t"),
    "tabs without quoting": lambda lines: "".join(f"EVENTS\t{at}\t{line}\n" for at, line in timed(lines)),
    "newest first": lambda lines: "".join(f"{line}\n" for line in lines[::-1]),
    "newest first behind a prefix": lambda lines: "".join(
        f"[{at}] {line}\n" for at, line in timed(lines)[::-1]
    ),
}
