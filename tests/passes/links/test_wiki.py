from indexer import RunOptions, export_archives, link_archives
from tests.archives import exported
from tests.dumps import dump, page


def test_links_and_redirects_give_ranks_and_anchor_texts(tmp_path):
    # The redirect lies in a file without any page.
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.xml").write_bytes(dump(page(9, "Coeln", redirect="Köln am Rhein")))
    (tmp_path / "in" / "b.xml").write_bytes(
        dump(
            page(1, "Köln am Rhein", "Eine Stadt, einst [[Coeln|Colonia]]."),
            page(2, "Dom", "Er steht in [[köln_am  Rhein#Mitte|der Stadt]]."),
            page(3, "Kölsch", "Aus [[coeln|der alten Stadt]], bei [[Nirgendwo]]."),
            page(4, "Vorlage:X", "[[Dom]]", namespace=10),
        )
    )
    inputs, made = tmp_path / "in", tmp_path / "links"
    summary = link_archives(inputs, made, options=RunOptions(workers=1))
    assert (summary.nodes, summary.links, summary.redirects) == (3, 2, 1)

    options = RunOptions(workers=1, pageranks=made / "pageranks", anchortexts=made / "anchors")
    export_archives(inputs, tmp_path / "out", options=options)
    city, cathedral, beer = exported(tmp_path / "out")
    assert set(city["anchor_texts_lang.de"]) == {"Coeln", "der Stadt", "der alten Stadt"}
    assert city["page_rank"] > cathedral["page_rank"] == beer["page_rank"]
