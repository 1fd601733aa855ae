# Replicas on a PostgreSQL that you provide. docs/deployment.md has an overlay to start from.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

labels:
  - pairs: {app.kubernetes.io/name: rlda}
    includeSelectors: true

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml

# Empty on purpose: no pod starts until an overlay gives RLDA_API_KEY and RLDA_DATABASE.
secretGenerator:
  - name: rlda
