# Build from the root of the repository: docker build -f deploy/Dockerfile -t tipwire .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY replay_data replay_data
COPY tipwire tipwire
RUN python -m venv /opt/tipwire && /opt/tipwire/bin/pip install --no-cache-dir .

FROM python:3.11-slim
COPY --from=build /opt/tipwire /opt/tipwire
RUN useradd --uid 10001 --create-home tipwire
USER 10001
WORKDIR /home/tipwire
ENV PATH=/opt/tipwire/bin:$PATH NUMBA_CACHE_DIR=/home/tipwire/.cache/numba TIPWIRE_METRICS=0.0.0.0:9108
# Compile now, so that a container starts quickly.
RUN tipwire demo --json >/dev/null && tipwire check "The ferry sank off Oban, police say" >/dev/null
EXPOSE 9108
# Of this container alone: /health also fails while a stage in another one is down.
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9108/health/self')"]
ENTRYPOINT ["tipwire"]
CMD ["run", "all"]
