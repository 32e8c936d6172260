# One image serves as driver, Dask scheduler and worker. See docs/guides/clusters.md.
# The full image has the compiler that the extraction's native module needs.
FROM python:3.13 AS build
WORKDIR /source
COPY pyproject.toml LICENSE README.md ./
COPY templates templates
COPY indexer indexer
RUN python -m venv /opt/warcdex && /opt/warcdex/bin/pip install --no-cache-dir '.[office,pdf,s3,web]'
# The install goes on when that module cannot be built, and the image's build must not.
RUN /opt/warcdex/bin/python -I -c 'import indexer.extract.native._native'

FROM python:3.13-slim
COPY --from=build /opt/warcdex /opt/warcdex
RUN useradd --uid 1000 --create-home warcdex && install -d -o warcdex -g warcdex /data
ENV PATH=/opt/warcdex/bin:$PATH WARCDEX_DATA_DIR=/data
USER 1000
WORKDIR /data
ENTRYPOINT ["warcdex"]
CMD ["--help"]
