"""Each format of hierarchy gives the right nodes, links, names and descriptions."""

import keras_hyperbolic as kh

Hierarchy = kh.data.Hierarchy


def test_descriptions_survive_every_edit(write):
    rows = "".join(f"{i},{i - 1 or ''},Node {i},About {i}\n" for i in range(1, 6))
    whole = Hierarchy.from_file(write("id,parent,name,description\n" + rows))
    assert whole.descriptions == {str(i): f"About {i}" for i in range(1, 6)}
    assert whole.subtree("4").descriptions == {"4": "About 4", "5": "About 5"}
    assert list(whole.without(["5"]).descriptions) == ["1", "2", "3", "4"]
    assert whole.split()[0].descriptions == whole.descriptions
    assert whole.with_links([("6", "5")]).descriptions == whole.descriptions
