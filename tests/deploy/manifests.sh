#!/usr/bin/env bash
# Checks the Compose files with docker-compose, and applies the Kustomize manifests to a private
# kube-apiserver on loopback. No container runs. With the tools from conda-forge:
#   micromamba create -p build-k8s -c conda-forge kubernetes-server kubernetes-client etcd docker-compose
#   PATH=$PWD/build-k8s/bin:$PATH tests/deploy/manifests.sh
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "$0")/common.sh"

for tool in docker-compose etcd kube-apiserver kubectl openssl; do
    command -v "$tool" >/dev/null || fail "$tool is missing; the top of $0 says where to get it"
done

free_port() {
    PYTHONPATH=$root/tests/e2e python3 -c 'from harness.postgres import free_port; print(free_port())'
}

check_compose() {
    local file=$root/deploy/compose/$1 daemons=$2
    RLDA_API_KEY=key POSTGRES_PASSWORD=password docker-compose -f "$file" config >compose.out
    [[ $(grep -c 'read_only: true' compose.out) == "$daemons" ]] || fail "$1: not $daemons daemons"
    refused "RLDA_API_KEY" env -u RLDA_API_KEY POSTGRES_PASSWORD=password docker-compose -f "$file" config
    echo "ok: $1"
}

start_cluster() {
    local etcd peers port token
    etcd=http://127.0.0.1:$(free_port)
    peers=http://127.0.0.1:$(free_port)
    port=$(free_port)
    token=$(openssl rand -hex 16)
    echo "$token,tester,tester,system:masters" >tokens.csv
    openssl genrsa -out accounts.key 2048 2>/dev/null
    etcd --data-dir etcd --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
        --listen-peer-urls "$peers" --initial-advertise-peer-urls "$peers" \
        --initial-cluster "default=$peers" >etcd.log 2>&1 &
    stop_at_exit $!
    kube-apiserver --etcd-servers "$etcd" --cert-dir certificates --token-auth-file tokens.csv \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
        --endpoint-reconciler-type none --authorization-mode RBAC \
        --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer rlda-test \
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
        >apiserver.log 2>&1 &
    stop_at_exit $!
    kubectl=(kubectl --kubeconfig /dev/null --cache-dir cache --server "https://127.0.0.1:$port"
        --certificate-authority certificates/apiserver.crt --token "$token" --namespace rlda
        --warnings-as-errors)
    wait_until "${kubectl[@]}" get --raw /readyz || fail "$(tail apiserver.log)"
    "${kubectl[@]}" create namespace rlda
    "${kubectl[@]}" label namespace rlda pod-security.kubernetes.io/{enforce,warn}=restricted
}

# The overlay is the one that the manual shows.
check_kustomize() {
    cp -r "$root/deploy" .
    mkdir production
    sed -n '/^# production\/kustomization.yaml/,/^```/p' "$root/docs/deployment.md" |
        sed '$d' >production/kustomization.yaml
    printf '%s\n' RLDA_API_KEY=key RLDA_DATABASE=postgresql://rlda@postgres/rlda >production/secret.env
    "${kubectl[@]}" apply --validate=strict --dry-run=server -k deploy/kubernetes
    "${kubectl[@]}" apply --validate=strict -k production
    local secret
    secret=$("${kubectl[@]}" get deployment rlda \
        -o 'jsonpath={.spec.template.spec.containers[0].env[0].valueFrom.secretKeyRef.name}')
    "${kubectl[@]}" get secret "$secret" -o yaml | grep -q RLDA_DATABASE || fail "no such secret"

    # The server would have noticed a misspelt field, and a pod below the restricted standard.
    kubectl kustomize production >good.yaml
    sed 's/readinessProbe/readynessProbe/' good.yaml >misspelt.yaml
    refused "unknown field" "${kubectl[@]}" create --validate=strict --dry-run=server -f misspelt.yaml
    sed 's/runAsNonRoot: true/runAsNonRoot: false/' good.yaml >root.yaml
    refused "PodSecurity" "${kubectl[@]}" apply --dry-run=server -f root.yaml
    echo "ok: deploy/kubernetes, on $(kube-apiserver --version)"
}

check_compose compose.yaml 1
check_compose replicated.yaml 3
start_cluster
check_kustomize
