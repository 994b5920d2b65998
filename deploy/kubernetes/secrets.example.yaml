# The shape of the secrets. Make the real ones with your secret store; do not commit them.
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-migrator
stringData:
  PGUSER: loopseal_migrator
  PGPASSWORD: change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-worker
stringData:
  PGUSER: loopseal_worker
  PGPASSWORD: change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-worker-files
stringData:
  signing.key: the private key from `loopseal keygen`
  kafka.properties: |
    security.protocol=SASL_SSL
    sasl.mechanism=SCRAM-SHA-512
    sasl.username=loopseal
    sasl.password=change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-reader
stringData:
  PGUSER: loopseal_reader
  PGPASSWORD: change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-web-files
stringData:
  tokens: the file that `loopseal token` writes
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-ingest-files
stringData:
  tokens: the file that `loopseal token --write` writes
  kafka.properties: |
    security.protocol=SASL_SSL
    sasl.mechanism=SCRAM-SHA-512
    sasl.username=loopseal-ingest
    sasl.password=change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-notify-files
stringData:
  kafka.properties: |
    security.protocol=SASL_SSL
    sasl.mechanism=SCRAM-SHA-512
    sasl.username=loopseal-notify
    sasl.password=change-me
---
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-notify
stringData:
  LOOPSEAL_WEBHOOK: https://hooks.example.com/change-me
  LOOPSEAL_WEBHOOK_SECRET: whsec_ and the output of `openssl rand -base64 32`
---
# For KEDA, whose Kafka user needs only Describe on the topic and on the group.
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-scaler
stringData:
  username: loopseal-scaler
  password: change-me
