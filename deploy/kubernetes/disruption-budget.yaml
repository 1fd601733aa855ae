apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rlda
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: rlda}
