FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /venv && /venv/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
# For Chinese, Japanese and Korean labels in pictures.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home graphshift && install -d -o graphshift -m 700 /data
COPY --from=build /venv /venv
ENV PATH=/venv/bin:$PATH GRAPHSHIFT_HOST=0.0.0.0 GRAPHSHIFT_PORT=8000 GRAPHSHIFT_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, http.client as h; p = os.environ['GRAPHSHIFT_PORT']; c = h.HTTPConnection('127.0.0.1', int(p) if p.isdigit() else 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["graphshift"]
CMD ["serve"]
