from functools import partial

import pytest

from indexer.common.errors import SetupError
from indexer.search.api import open_searcher
from indexer.search.holdings.api import open_holdings
from indexer.servers.elasticsearch.security import Security


@pytest.mark.parametrize("opened", [partial(open_searcher, embedding_model=None), open_holdings])
def test_solr_takes_no_settings_of_another_server(opened):
    with pytest.raises(SetupError, match="both name a server"):
        opened("http://a.invalid", "http://b.invalid", "crawl", None)
    with pytest.raises(SetupError, match="not for Solr"):
        opened((), "http://b.invalid", "crawl", Security(user="ann"))
