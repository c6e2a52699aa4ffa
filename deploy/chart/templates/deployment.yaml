{{- $http := int .Values.service.httpPort }}
{{- if and $http (or (lt $http 1024) (has $http (list 8443 8090 (int .Values.service.port)))) }}
{{- fail "service.httpPort must be 0, or from 1024 up and neither 8443, 8090 nor service.port" }}
{{- end }}
{{- if and .Values.records.store (not (or .Values.records.s3Endpoint .Values.extraArgs .Values.extraEnv)) }}
{{- fail "records.store needs records.s3Endpoint, the URL of the S3 server" }}
{{- end }}
{{- $admin := printf "rackwake-admin.%s.svc" .Release.Namespace }}
{{- $settings := dict
  "ADMIN_HOSTS" (join "," (concat (list $admin (print $admin ".cluster.local")) .Values.adminHosts))
  "ADMIN_LISTEN" ":8090"
  "ADVERTISE" (include "rackwake.advertise" .)
  "AGENT_IMAGE" .Values.agentImage
  "DATA_DIR" "/var/lib/rackwake"
  "DATA_SIZE_LIMIT" .Values.dataSizeLimit
  "DRAIN_TIMEOUT" (printf "%ds" (int .Values.drainSeconds))
  "HTTP_LISTEN" (ternary (printf ":%d" $http) "" (gt $http 0))
  "HUB_NAMESPACE" .Release.Namespace
  "LOG_FORMAT" "json"
  "OPENSTACK_IMAGE" .Values.openstack.image
  "OPENSTACK_TEMPLATES" .Values.openstack.templates
  "RECORD_STORE" .Values.records.store
  "S3_ENDPOINT" .Values.records.s3Endpoint
}}
{{- range $name, $cap := dict "MAX_INSTALLS" .Values.maxInstalls "MAX_RECLAIMS" .Values.maxReclaims "MAX_REMOVALS" .Values.maxRemovals }}
{{- if not (kindIs "invalid" $cap) }}
{{- $_ := set $settings $name (toString (int $cap)) }}
{{- end }}
{{- end }}
{{- if .Values.tls.secretName }}
{{- $_ := merge $settings (dict "TLS_CERT" "/etc/rackwake/tls/tls.crt" "TLS_KEY" "/etc/rackwake/tls/tls.key") }}
{{- with .Values.tls.caKey }}
{{- $_ := set $settings "TLS_CA" (print "/etc/rackwake/tls/" .) }}
{{- end }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rackwake
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . -}} }
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: { {{- include "rackwake.labels" . -}} }
  template:
    metadata:
      labels: { {{- include "rackwake.labels" . -}} }
    spec:
      serviceAccountName: rackwake
      # The Services' variables would begin with RACKWAKE_, as settings do.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 20 }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := dict "imagePullSecrets" .Values.image.pullSecrets "nodeSelector" (include "rackwake.texts" .Values.nodeSelector | fromYaml) "tolerations" .Values.tolerations }}
      {{- if $value }}
      {{ $field }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { {{- include "rackwake.labels" . -}} }
      containers:
        - name: hub
          image: {{ printf "%s:%s" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{ toJson (prepend .Values.extraArgs "serve") }}
          env:
            {{- range $name, $value := $settings }}
            {{- if $value }}
            - {name: RACKWAKE_{{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
            - name: RACKWAKE_PEER_ADDRESS
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- with $secret := .Values.records.secretName }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - name: {{ . }}
              valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: https, containerPort: 8443}
            - {name: admin, containerPort: 8090}
            {{- if $http }}
            - {name: http, containerPort: {{ $http }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: "/readyz?images", port: admin}
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            # The Service needs a moment to stop sending new connections.
            preStop: {sleep: {seconds: 5}}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/rackwake}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /etc/rackwake/tls, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: data, emptyDir: {sizeLimit: {{ quote .Values.dataSizeLimit }}}}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.tls.secretName }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rackwake
  namespace: {{ quote .Release.Namespace }}
  labels: { {{- include "rackwake.labels" . -}} }
spec:
  maxUnavailable: {{ .Values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { {{- include "rackwake.labels" . -}} }
