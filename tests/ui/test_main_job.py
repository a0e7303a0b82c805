from pytest import approx


def test_draw_fill_observe_save_and_reopen(user):
    for name, x, y in [("Rain", 300, 80), ("Sprinkler", 650, 80), ("Wet", 470, 230), ("Slippery", 470, 390)]:
        user.add(name, x, y)
    for a, b in [("Rain", "Wet"), ("Sprinkler", "Wet"), ("Wet", "Slippery")]:
        user.connect(a, b)
    user.fill("Rain", "20%\n")
    user.fill("Sprinkler", "1/10\n")
    user.fill("Wet", "0.99\n0,9\n.8\n0.02\n")
    user.fill("Slippery", "0.7\t0.3\t0.05\n")
    assert user.belief("Wet", "yes") == approx(0.2602)

    user.observe("Wet", "yes")
    assert user.belief("Rain", "yes") == approx(0.698693, abs=5e-7)
    assert "P(evidence) = 0.2602 · exact" in user.sees()
    user.observe("Sprinkler", "yes")
    assert user.belief("Rain", "yes") == approx(0.236277, abs=5e-7)

    drawn = user.project
    user.will_choose_file(user.folder / "garden")
    user.keys("Ctrl+S")
    user.refocus()
    assert not user.window.isWindowModified()
    user.keys("Ctrl+W")
    assert not user.model.variables

    user.will_choose_file(user.folder / "garden.gmproj")
    user.keys("Ctrl+O")
    assert user.belief("Rain", "yes") == approx(0.236277, abs=5e-7)
    assert user.project == drawn and user.window.tabs.count() == 1
