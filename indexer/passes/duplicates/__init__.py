"""Groups pages whose main content is nearly the same."""
