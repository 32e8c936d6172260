from tests.run.conftest import scheduler  # noqa: F401
