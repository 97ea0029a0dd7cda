"""Reports for Python programs."""

from collections.abc import Sequence
from os import PathLike, fspath


def report(
    *sources: str | PathLike[str],
    format: str = "text",
    since: str | None = None,
    until: str | None = None,
    tz: str | None = None,
    run: int | None = None,
    duration: str | None = None,
    seed: int | None = None,
    vm_options: Sequence[str] = (),
    profile: str | None = None,
    encoding: str | None = None,
) -> str:
    """What `tgcview report` prints for the same arguments. Bad input is a TgcviewError."""
    from tgcview import reports
    from tgcview.session.request import Request

    request = Request(
        sources=[fspath(source) for source in sources],
        since=since,
        until=until,
        tz=tz,
        run=run,
        duration=duration,
        seed=seed,
        vm_options=vm_options,
        encoding=encoding,
    )
    reports.check_format(format, profile)
    snapshot, session = request.read()
    return reports.render(snapshot, format, session, profile)
