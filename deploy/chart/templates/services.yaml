apiVersion: v1
kind: Service
metadata:
  name: rackwake
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . -}} }
  {{- with .Values.service.annotations }}
  annotations: {{- include "rackwake.texts" . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- if eq .Values.service.type "LoadBalancer" }}
  externalTrafficPolicy: {{ .Values.service.externalTrafficPolicy }}
  {{- end }}
  {{- range $field, $value := dict "ipFamilyPolicy" .Values.service.ipFamilyPolicy "ipFamilies" .Values.service.ipFamilies }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  selector: { {{- include "rackwake.labels" . -}} }
  ports:
    - {name: https, port: {{ .Values.service.port }}, targetPort: https}
    {{- with .Values.service.httpPort }}
    - {name: http, port: {{ . }}, targetPort: http}
    {{- end }}
---
# The web page and the metrics are plain HTTP, so they stay inside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: rackwake-admin
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . }}, app.kubernetes.io/component: admin}
spec:
  selector: { {{- include "rackwake.labels" . -}} }
  ports:
    - {name: admin, port: 8090, targetPort: admin}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: rackwake
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "rackwake.labels" . | fromYaml) .Values.serviceMonitor.labels | include "rackwake.texts" | nindent 4 }}
spec:
  selector:
    matchLabels: { {{- include "rackwake.labels" . }}, app.kubernetes.io/component: admin}
  endpoints:
    - {port: admin, path: /metrics}
{{- end }}
