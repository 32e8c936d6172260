from tests.server_fixtures import *  # noqa: F403
