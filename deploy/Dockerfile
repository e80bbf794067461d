# From the project's root: docker build -f deploy/Dockerfile -t idwell .
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package idwell-cli

FROM debian:bookworm-slim
# The roots that a store's certificate is checked against.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/idwell /usr/local/bin/
USER 65532:65532
# No store is named: one inside the container would let two containers issue the same ID.
ENV IDWELL_HTTP=0.0.0.0:7480
EXPOSE 7480
ENTRYPOINT ["idwell"]
CMD ["serve"]
