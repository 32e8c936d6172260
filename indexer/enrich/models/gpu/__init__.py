"""Models on GPUs. Each card has one process with one copy of each model, for all workers.

Workers send it token ids and get rows back, so they load no PyTorch and make no CUDA context.
"""
