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
# For KEDA, whose Kafka user needs only Describe on the topic and on the group.
apiVersion: v1
kind: Secret
metadata:
  name: loopseal-scaler
stringData:
  username: loopseal-scaler
  password: change-me
