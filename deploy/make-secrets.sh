#!/bin/sh
# Make a private certificate authority, certificates and S3 keys for one cluster.
# Usage: make-secrets.sh [FOLDER]    (by default, secrets/ beside this script)
set -eu

here=$(cd "$(dirname "$0")" && pwd)
folder=${1:-$here/secrets}
# The folder's mode guards what is in it. The files are readable, so that a container's user can mount them.
mkdir -m 700 "$folder"
cd "$folder"
umask 022

certify() {
    name=$1
    shift
    openssl ecparam -name prime256v1 -genkey -noout -out "$name.key"
    openssl req -x509 -new -key "$name.key" -out "$name.crt" -days 825 -config /dev/null "$@"
}

certify ca -subj "/CN=mvsum authority" \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign \
    -addext subjectKeyIdentifier=hash

for role in cluster:serverAuth,clientAuth client:serverAuth,clientAuth s3:serverAuth; do
    holder=${role%:*}
    mkdir "$holder"
    certify "$holder/tls" -subj "/CN=mvsum $holder" -CA ca.crt -CAkey ca.key \
        -addext "extendedKeyUsage=${role#*:}" -addext authorityKeyIdentifier=keyid \
        -addext "subjectAltName=DNS:$holder,DNS:localhost,IP:127.0.0.1"
    chmod 644 "$holder/tls.key"
    cp ca.crt "$holder/"
done

# Dask reads the file that DASK_CONFIG names.
for holder in cluster client; do
    sed -e 1d -e "s|/tls/\([a-z.]*\)|\"$PWD/$holder/\1\"|g" "$here/dask.yaml" > "$holder/dask.yaml"
done

cat > s3.env <<END
AWS_ACCESS_KEY_ID=$(openssl rand -hex 10)
AWS_SECRET_ACCESS_KEY=$(openssl rand -hex 20)
END
{
    sed 's/^/export /' s3.env
    echo "export AWS_ENDPOINT_URL=https://127.0.0.1:8333"
    echo "export AWS_CA_BUNDLE='$PWD/ca.crt'"
    echo "export DASK_CONFIG='$PWD/client/dask.yaml'"
} > client.sh
echo "Wrote $PWD"
