from tests.both_servers import *  # noqa: F403
