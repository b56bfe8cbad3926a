{{- $ports := .Values.ports | default (dict "probes" 8081 "metrics" 8080) -}}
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
      labels: {{- merge (include "chart.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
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
      {{- with concat (include "operator.volumes" . | fromYamlArray) .Values.extraVolumes }}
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
            {{- with .Values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- with .Values.watchFilter }}
            - --watch-filter={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with concat (include "operator.env" . | fromYamlArray) .Values.extraEnv }}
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
          {{- with concat (include "operator.volumeMounts" . | fromYamlArray) .Values.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
