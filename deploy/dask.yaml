# Mutual TLS for every Dask connection. make-secrets.sh writes copies that point at its own folders.
distributed:
  comm:
    default-scheme: tls
    require-encryption: true
    tls:
      ca-file: /tls/ca.crt
      scheduler: {cert: /tls/tls.crt, key: /tls/tls.key}
      worker: {cert: /tls/tls.crt, key: /tls/tls.key}
      client: {cert: /tls/tls.crt, key: /tls/tls.key}
