"""The `profile` field of a report."""

from tgcview.analysis.profile.summary import Group, Profile

_ROWS = 30


def as_json(profile: Profile) -> dict[str, object]:
    def figures(group: Group) -> dict[str, object]:
        return {
            "name": group.name,
            "share": round(profile.share(group.weight), 4),
            "samples": group.samples,
            "bytes": group.weight if profile.kind == "allocation" else None,
        }

    methods = profile.by("method")[:_ROWS] if profile.has_stacks else []
    return {
        "sampled_by": profile.method,
        "seconds": round(profile.seconds, 3) or None,
        "samples": profile.all.samples,
        "bytes": profile.all.weight if profile.kind == "allocation" else None,
        "lost": profile.lost,
        "too_few": profile.too_few,
        "thinned": profile.thinned,
        "lacks": profile.lacks,
        "methods": [
            {**figures(each), "thread": each.pools[0].name or None, "stack": each.typical_stack}
            for each in methods
        ],
        "classes": [figures(each) for each in profile.by("class")[:_ROWS] if methods],
        "threads": [
            {**figures(each), "threads": len(each.threads)}
            for each in profile.by("thread")[:_ROWS]
            if each.name
        ],
    }
