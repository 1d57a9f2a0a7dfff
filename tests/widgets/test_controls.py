import pytest

from rescaps_lib import plots
from rescaps_lib.widgets import Choice, Slider, control


def power_control():
    def draw(base, exponent):
        return f"<p>{base**exponent}</p><!-- </script> -->"

    return control(
        draw,
        caption="A power.",
        base=Slider("Base", [2, 3, 5], start=3),
        exponent=Choice("Exponent", {"squared": 2, "<cubed>": 3}),
    )


def test_a_control_shows_every_position(tab):
    tab.set_content(power_control().page("Powers") + power_control().html())
    first, second = tab.locator(".rescaps-control").all()
    for position, base in enumerate([2, 3, 5]):
        for text, exponent in [("squared", 2), ("<cubed>", 3)]:
            second.get_by_role("slider").fill(str(position))
            second.get_by_role("combobox").select_option(label=text)
            assert second.locator("p").inner_text() == str(base**exponent)
            assert second.get_by_role("slider").get_attribute("aria-valuetext") == str(base)
    assert first.locator("p").inner_text() == "9"
    assert not tab.errors


def test_a_figure_gets_alt_text_that_names_the_position():
    made = control(lambda gain: plots.figure(height=1)[0], caption="Axes.", gain=Slider("Gain", [0.5]))
    assert 'alt="Axes. Gain: 0.5."' in made.html()


def test_a_figures_readouts_are_text_on_a_phone(tab):
    def draw(gain):
        figure, ax = plots.figure(height=1)
        ax.set_title(f"<{gain}> squared is {gain**2}", loc="left")
        return figure

    tab.set_viewport_size({"width": 390, "height": 700})
    tab.set_content(control(draw, caption="Axes.", gain=Slider("Gain", [2, 3])).page("Squares"))
    tab.get_by_role("slider").press("ArrowRight")
    readouts = tab.locator(".rescaps-readouts")
    assert readouts.inner_text() == "<3> squared is 9"
    assert readouts.bounding_box()["height"] > 14


def test_a_misspelt_knob_is_refused():
    with pytest.raises(TypeError, match="gian"):
        control(lambda gain=1: "", caption="Nothing.", gian=Slider("Gain", [1, 2]))
