import pytest

from tests.logs import written
from tgcview import TgcviewError
from tgcview.ui import themes


def contrast(one, other):
    def luminance(color):
        parts = [int(color[n : n + 2], 16) / 255 for n in (1, 3, 5)]
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_every_colour_of_text_can_be_read(name, least):
    colors = dict(themes.load(name).colors)
    background, _, _ = (colors.pop(key) for key in ("background", "surface", "faint"))
    assert len(colors) == 10
    assert [key for key, color in colors.items() if contrast(color, background) < least] == []


def test_a_users_theme_is_found_by_name_and_filled_from_a_built_in_one(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    themes.user_folder().mkdir(parents=True)
    written(
        themes.user_folder(), "mine.toml", b'\xef\xbb\xbfdark = false\r\n[colors]\r\naccent = "#123456"\r\n'
    )
    assert themes.load("mine").colors == {**themes.load("light").colors, "accent": "#123456"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", r"no \[colors\]"),
        (b"[colors\n", "line 1"),
        (b'[colors]\ntext = "red"', "text must be a colour"),
        (b'[colors]\ntxet = "#000000"', "'txet' is not one of"),
        (b'dark = "yes"\n[colors]', "true or false"),
        (b"[colours]", "'colours' is not a setting"),
        (b"\xff\xfe", "utf-8"),
        (b"a = " + b"[" * 9999, "broken"),
        (b"#" * 70_000, "larger than 64 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_theme_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(TgcviewError, match=cause):
        themes.load(str(written(tmp_path, "bad.toml", content)))


def test_a_home_folder_that_cannot_be_read_leaves_the_built_in_themes(tmp_path, monkeypatch):
    # Root may read any folder, but not one whose name is too long.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ("x" * 300)))
    assert sorted(themes.available()) == ["colour-blind", "dark", "high-contrast", "light"]
