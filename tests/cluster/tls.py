"""Dask's TLS settings, as a user would set them in the environment."""

from distributed import Security


def tls_settings(folder):
    """One new file holds the key and the certificate of all roles, and is its own authority."""
    security = Security.temporary()
    folder.mkdir(exist_ok=True)
    pem = folder / "dask's key.pem"
    pem.write_text(security.tls_ca_file + security.tls_worker_key)
    names = ["CA_FILE", "CLIENT__CERT", "SCHEDULER__CERT", "WORKER__CERT"]
    return {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(pem) for name in names}
