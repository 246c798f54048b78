# A scheduler, two workers and an S3 server on one machine. See docs/deployment.md.
name: mvsum

x-locked-down: &locked-down
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *locked-down
  image: mvsum:0.2.0
  pull_policy: never
  init: true
  cap_drop: [ALL]
  env_file: secrets/s3.env
  environment:
    AWS_ENDPOINT_URL: https://s3:8333
    AWS_CA_BUNDLE: /tls/ca.crt

services:
  scheduler:
    <<: *node
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: dask scheduler --protocol tls --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0
    ports: ["127.0.0.1:8786:8786"]
    volumes: ["./secrets/cluster:/tls:ro"]

  worker:
    <<: *node
    command: dask worker tls://scheduler:8786 --nthreads 2 --no-dashboard --dashboard-address 127.0.0.1:0
    deploy: {replicas: 2}
    depends_on: [scheduler, s3]
    volumes:
      - ./secrets/cluster:/tls:ro
      # At the same path as on the host, where the client runs.
      - type: bind
        source: ${FOOTAGE:?set FOOTAGE to the absolute path of the recordings}
        target: ${FOOTAGE}
        read_only: true

  s3:
    <<: *locked-down
    image: chrislusf/seaweedfs:4.18
    # SeaweedFS's other services ask for no key, so they stay on the container's own loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0
      -s3.cert.file=/tls/tls.crt -s3.key.file=/tls/tls.key
    env_file: secrets/s3.env
    # The S3 server's gRPC port follows -s3.ip.bind and can add keys, so it demands a client's certificate.
    environment:
      WEED_GRPC_CA: /tls/ca.crt
      WEED_GRPC_S3_CERT: /tls/tls.crt
      WEED_GRPC_S3_KEY: /tls/tls.key
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data", "./secrets/s3:/tls:ro"]

volumes:
  s3:
