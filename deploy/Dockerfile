# From the top of the repository: docker build -f deploy/Dockerfile -t loopseal .
#
# Debian 13, because the librdkafka of Debian 12 cannot log in to Kafka 4 with SCRAM.

FROM debian:13-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /src
COPY deploy/install-deps.sh deploy/
COPY deploy/local/lib.sh deploy/local/
RUN deploy/install-deps.sh deb
COPY . .
RUN make deb

# The package names the libraries that the program needs, and nothing else is installed.
FROM debian:13-slim
RUN --mount=from=build,source=/src/build,target=/build \
    apt-get update && \
    apt-get install --yes --no-install-recommends ca-certificates /build/loopseal_*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -o 65532 -g 65532 /var/lib/loopseal
USER 65532:65532
EXPOSE 9464
ENTRYPOINT ["loopseal"]
CMD ["run", "--listen", "0.0.0.0:9464"]
