import inspect
import pickle
import pkgutil
from importlib import import_module

import pytest

import indexer


def errors_with_arguments_of_their_own():
    """PyTorch is not in the extra `test`, and its module has no errors."""
    for found in pkgutil.walk_packages(indexer.__path__, "indexer."):
        if not found.name.endswith(("__main__", "gpu.pytorch")):
            for kind in vars(import_module(found.name)).values():
                is_error = isinstance(kind, type) and issubclass(kind, Exception)
                if is_error and kind.__module__ == found.name and "__init__" in vars(kind):
                    yield kind


@pytest.mark.slow
def test_every_error_can_travel_from_a_worker():
    kinds = list(errors_with_arguments_of_their_own())
    assert kinds
    for kind in kinds:
        _, *parameters = inspect.signature(kind.__init__).parameters.values()
        error = kind(*["1" for each in parameters if each.default is each.empty])
        assert str(pickle.loads(pickle.dumps(error))) == str(error), kind
