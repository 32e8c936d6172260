from indexer.engine import node


def test_commands_without_a_server_get_the_running_node(es_url, index_name):
    assert node.ensure_running() == es_url
