FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN uv venv /opt/studio \
    && uv export --frozen --no-dev --no-hashes --no-editable --extra parquet \
    | uv pip install --python /opt/studio --compile-bytecode -r -

FROM python:3.15-slim
COPY --from=build /opt/studio /opt/studio
RUN useradd --system --uid 10001 studio && install -d -o studio -m 700 /data
ENV PATH=/opt/studio/bin:$PATH STUDIO_HOME=/data
USER studio
VOLUME /data
EXPOSE 8765
CMD ["studio", "serve", "--host", "0.0.0.0", "--no-browser"]
