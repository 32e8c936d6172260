"""The link graph: PageRank and anchor texts, written as side files."""

NOT_IN_BATCHES = (
    "Links are ranked over the whole corpus, not in batches. First run `warcdex links INPUT... "
    "`to` DIR`, then give each batch ``pageranks` DIR/pageranks `anchortexts` DIR/anchors`."
)
