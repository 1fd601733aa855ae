apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rlda
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rlda}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
  behavior:
    # A training loads one replica for a while, and more replicas would not speed it up.
    scaleUp: {stabilizationWindowSeconds: 120}
    scaleDown: {stabilizationWindowSeconds: 600}
