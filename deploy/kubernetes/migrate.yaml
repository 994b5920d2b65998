# Creates or migrates the schema, then renews the roles' rights. Workers of a new version restart until it is done.
apiVersion: batch/v1
kind: Job
metadata:
  name: loopseal-migrate
spec:
  # A Job cannot be changed, so it removes itself, and each apply runs it again.
  ttlSecondsAfterFinished: 300
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      # The variables for a service named loopseal-something would be taken for settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: migrate
          image: loopseal
          command: [sh, -c, loopseal migrate && cp /usr/share/loopseal/postgres/grants.sql /work]
          envFrom: &settings
            - configMapRef: {name: loopseal}
            - secretRef: {name: loopseal-migrator}
          volumeMounts: &work
            - {name: work, mountPath: /work}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: grant
          image: postgres:17-alpine
          command: [psql, -v, audit=$(LOOPSEAL_AUDIT), -f, /work/grants.sql]
          envFrom: *settings
          volumeMounts: *work
          securityContext: *confined
      volumes:
        - name: work
          emptyDir: {}
