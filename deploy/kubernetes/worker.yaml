# The number of replicas is left to scaling.yaml. Workers keep nothing on disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loopseal-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: loopseal, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: loopseal, app.kubernetes.io/component: worker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      # The variables for a service named loopseal-something would be taken for settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: loopseal
          args:
            - run
            - --listen=0.0.0.0:9464
            - --kafka-config=/run/loopseal/kafka.properties
            - --signing-key=/run/loopseal/signing.key
          envFrom:
            - configMapRef: {name: loopseal}
            - secretRef: {name: loopseal-worker}
          ports:
            - {name: metrics, containerPort: 9464}
          # An outage of Kafka or PostgreSQL fails readiness only, since a restart would not help.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: files, mountPath: /run/loopseal, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: files
          secret: {secretName: loopseal-worker-files, defaultMode: 0440}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: loopseal-worker
spec:
  maxUnavailable: 1
  # An outage of Kafka or PostgreSQL makes every worker unready, which must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: loopseal, app.kubernetes.io/component: worker}
