# Scales on the lag of the consumer group, to which workers mirror their offsets. Needs KEDA 2.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: loopseal-worker
spec:
  scaleTargetRef:
    name: loopseal-worker
  # Not 0: a worker also sweeps the outbox and extends the ledger, which lag does not show.
  minReplicaCount: 1
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change of size is a rebalance.
        scaleDown: {stabilizationWindowSeconds: 600}
  triggers:
    - type: kafka
      authenticationRef: {name: loopseal-scaler}
      metadata:
        bootstrapServers: set by kustomization.yaml
        topic: set by kustomization.yaml
        consumerGroup: set by kustomization.yaml
        lagThreshold: "100000"
        offsetResetPolicy: earliest
        sasl: scram_sha512
        tls: enable
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: loopseal-scaler
spec:
  secretTargetRef:
    - {parameter: username, name: loopseal-scaler, key: username}
    - {parameter: password, name: loopseal-scaler, key: password}
