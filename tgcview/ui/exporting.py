"""The keys that write a report."""

from pathlib import Path

from tgcview import reports
from tgcview.errors import TgcviewError, UnwritableError
from tgcview.ui.viewer import Viewer


class Exporting(Viewer):
    def action_export(self) -> None:
        try:
            self._export(reports.fresh_path())
        except UnwritableError as error:
            # Without the name, the remedy fits 80 columns.
            self._flash(f"× Cannot write here: {error.cause} Press E to choose another place.", "critical")
        except TgcviewError as error:
            self._flash(f"× {error}", "critical")

    def action_export_as(self) -> None:
        # Late, as it loads every format, which the first frame does not need.
        from tgcview.sources.files.overwriting import check_output
        from tgcview.ui.screens.export import Export

        self.push_screen(Export(reports.fresh_path(), check_output, self._export))

    def _export(self, path: Path) -> None:
        reports.write(self.view.snapshot, path, self.session)
        self.written.append(path)
        self._flash(f"Wrote {path}", "good")
