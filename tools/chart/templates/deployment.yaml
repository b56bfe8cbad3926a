{{- $ports := .Values.ports }}
{{- $secure := and .Values.metrics.enabled .Values.metrics.secure }}
{{- $volumes := include "operator.volumes" . | fromYamlArray }}
{{- $mounts := include "operator.volumeMounts" . | fromYamlArray }}
{{- with and $secure .Values.metrics.certificateSecret }}
{{- $volumes = append $volumes (dict "name" "metrics-certificate" "secret" (dict "secretName" .)) }}
{{- $mounts = append $mounts (dict "name" "metrics-certificate" "mountPath" "/etc/metrics-certificate" "readOnly" true) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "chart.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- include "operator.deployment" . | nindent 2 }}
  selector:
    matchLabels: {{- include "chart.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "chart.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "operator.pod" . | nindent 6 }}
      serviceAccountName: {{ include "chart.serviceAccountName" . | quote }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with concat $volumes (.Values.extraVolumes | default list) }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ .Chart.Name }}
          {{- with .Values.image }}
          image: {{ ternary (printf "%s:%s" .repository (.tag | default $.Chart.AppVersion)) (printf "%s@%s" .repository .digest) (empty .digest) | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            {{- include "operator.args" . | trim | nindent 12 }}
            - --leader-elect
            - --health-probe-bind-address=:{{ $ports.probes }}
            - --metrics-bind-address={{ ternary (printf ":%v" $ports.metrics) "0" .Values.metrics.enabled }}
            {{- if $secure }}
            - --metrics-secure
            {{- if .Values.metrics.certificateSecret }}
            - --metrics-cert-dir=/etc/metrics-certificate
            {{- end }}
            {{- end }}
            {{- with .Values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- with .Values.watchFilter }}
            - --watch-filter={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with concat (include "operator.env" . | fromYamlArray) (.Values.extraEnv | default list) }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: probes, containerPort: {{ $ports.probes }}}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: {{ $ports.metrics }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            failureThreshold: 45
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          # A failure to start is one line of the log; this puts it in kubectl describe.
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          {{- with concat $mounts (.Values.extraVolumeMounts | default list) }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
