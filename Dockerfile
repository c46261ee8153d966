# The laneswitch image: the binary on glibc and CA certificates, with no shell. docs/releases.md describes it.

# The release's binaries come from this build too, and the older Debian lets them run on more systems.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
# librdkafka and the HTTPS client both find its /etc/ssl/certs/ca-certificates.crt.
ARG BASE_IMAGE=gcr.io/distroless/cc-debian13:nonroot

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# The caches keep OpenSSL and librdkafka. Cargo goes by the times of files, and one from another checkout may be older
# than what was built from it, so our own code is always built again.
RUN --mount=type=cache,id=laneswitch-registry,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=laneswitch-target,target=/src/target,sharing=locked \
    touch src/lib.rs src/main.rs && \
    cargo build --locked --release --bin laneswitch && \
    install -D -m 755 target/release/laneswitch /out/bin/laneswitch && \
    install -D -m 644 LICENSE /out/share/doc/laneswitch/LICENSE

FROM ${BASE_IMAGE}
COPY --from=build /out/ /usr/local/
ARG VERSION
ARG REVISION
ARG SOURCE
LABEL org.opencontainers.image.title="laneswitch" \
      org.opencontainers.image.description="Moves a live Kafka stream from one job to another" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}" \
      org.opencontainers.image.source="${SOURCE}"
ENV PATH=/usr/local/bin:/usr/bin:/bin
# Kubernetes can check runAsNonRoot only against a number.
USER 65532:65532
WORKDIR /
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/laneswitch"]
CMD ["--help"]
