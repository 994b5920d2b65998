# Set the image and the settings here, make the secrets of secrets.example.yaml, then: kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - migrate.yaml
  - worker.yaml
  - scaling.yaml
  - web.yaml
images:
  - name: loopseal
    newName: loopseal
    newTag: 1.0.0
configMapGenerator:
  # The migration reads these too, so that it stores the policy that the workers will bring.
  - name: loopseal
    literals:
      - LOOPSEAL_BROKERS=kafka:9093
      - LOOPSEAL_TOPIC=thought-events
      - LOOPSEAL_AUDIT=loopseal
      - LOOPSEAL_LOG_FORMAT=json
      - PGHOST=postgres
      - PGDATABASE=audits
      - PGSSLMODE=require
