apiVersion: v1
kind: Secret
metadata:
  name: sample
stringData:
  size: {{ .Values.size | quote }}
---
apiVersion: test.rackwake.dev/v1
kind: Widget
metadata:
  name: sample
spec:
  size: {{ .Values.size }}
