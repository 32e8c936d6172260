"""Chooses between the CPU and a GPU, where a model is loaded."""

import logging

from indexer.enrich.models.files import Model
from indexer.enrich.models.gpu.cards import platforms_of_machine, platforms_of_pytorch
from indexer.enrich.models.gpu.client import GpuNetwork
from indexer.enrich.models.gpu.messages import Unusable
from indexer.enrich.models.graph import Output
from indexer.enrich.models.network import Network
from indexer.enrich.placement import AUTO, CPU, Placement

logger = logging.getLogger(__name__)


def open_network(
    model: Model, threads: int, output: Output, placement: Placement
) -> Network | GpuNetwork:
    if placement.device not in (AUTO, CPU):
        return GpuNetwork(model, threads, output, placement)
    if placement.device == AUTO and (platforms := platforms_of_machine()):
        if platforms & platforms_of_pytorch():
            try:
                return GpuNetwork(model, threads, output, placement)
            except Unusable as error:
                logger.warning("%s runs on the CPU. %s", model.name, error.cause)
        elif output is not Output.SCORES:  # Every search would say so.
            logger.info(
                "Models run on the CPU. A GPU needs pip install 'warcdex[gpu]', with a "
                "build of PyTorch for its driver."
            )
    return Network(model, threads, output)
