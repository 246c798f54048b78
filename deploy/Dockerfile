# From the repository's root:  docker build -f deploy/Dockerfile -t mvsum:0.2.0 .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/mvsum && /opt/mvsum/bin/pip install --no-cache-dir "/source[s3]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home mvsum
COPY --from=build /opt/mvsum /opt/mvsum
COPY deploy/dask.yaml /etc/dask/tls.yaml
ENV PATH=/opt/mvsum/bin:$PATH
USER 10001
WORKDIR /home/mvsum
CMD ["mvsum", "--help"]
