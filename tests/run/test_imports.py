import subprocess
import sys


def test_a_tasks_process_does_not_import_dask():
    """That would cost each worker's child a third of a second, again after every crash."""
    tasks = "indexer.cluster.sandbox.child, indexer.run.shard_task, indexer.passes.links.analysis"
    code = f"import sys, {tasks}; print(sorted({{'dask', 'distributed'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
