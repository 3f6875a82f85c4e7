apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
  labels: {{- include "vcm.labels" . | nindent 4 }}
data: {{- include "vcm.settings" . | nindent 2 }}
