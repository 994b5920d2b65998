# The page and its API. It speaks plain HTTP, so put an ingress with TLS before the service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loopseal-web
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: loopseal, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: {app.kubernetes.io/name: loopseal, app.kubernetes.io/component: web}
    spec:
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
        - name: web
          image: loopseal
          args: [serve, "--listen=0.0.0.0:8080", --tokens=/run/loopseal/tokens]
          envFrom:
            - configMapRef: {name: loopseal}
            - secretRef: {name: loopseal-reader}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: http}
          livenessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: files, mountPath: /run/loopseal, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: files
          secret: {secretName: loopseal-web-files, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: loopseal-web
spec:
  selector: {app.kubernetes.io/name: loopseal, app.kubernetes.io/component: web}
  ports:
    - {name: http, port: 80, targetPort: http}
